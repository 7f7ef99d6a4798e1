#include "slicefuzz/state.h"

#include "harness/run/original.h"
#include "harness/run/port_link.h"
#include "harness/run/snapshot.h"

// The whole pages of a writable segment, but for any that it shares with code.
static Extent data_pages_of(const Original *original, const Segment *segment) {
    const Memory *memory = &original->machine->memory;
    uint64_t first = page_floor(segment->address),
             end = page_ceiling(segment->address + segment->size);
    while (first < end && memory_access(memory, first) & ACCESS_EXECUTE)
        first += PAGE_BYTES;
    while (first < end && memory_access(memory, end - PAGE_BYTES) & ACCESS_EXECUTE)
        end -= PAGE_BYTES;
    return (Extent){first, segment->access & ACCESS_WRITE ? end - first : 0};
}

void sf_original_open_state(Original *original) {
    const GArray *segments = original->binary->image->segments;
    original->has_open_state = true;
    for (unsigned i = 0; i < segments->len; i++) {
        Extent pages = data_pages_of(original, &g_array_index(segments, Segment, i));
        memory_grant(&original->machine->memory, pages.address, pages.size, ACCESS_WRITE);
    }
}

static void watch(const Original *original, GArray *watched, Extent pages) {
    Span span = {memory_at(&original->machine->memory, pages.address, pages.size), pages.size};
    Watched *last = watched->len ? &g_array_index(watched, Watched, watched->len - 1) : NULL;
    if (!span.size)
        return;
    if (last && span.start >= last->span.start && span.start < last->span.start + last->span.size)
        last->span.size = span.start + span.size - last->span.start; // two segments share a page
    else
        g_array_append_vals(
            watched,
            &(Watched){span, original->cpu == CPU_NATIVE ? (uint8_t *)pages.address : NULL}, 1);
}

void sf_original_save_state(Original *original, Record heap, size_t size) {
    const GArray *segments = original->binary->image->segments;
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(Watched));
    for (unsigned i = 0; i < segments->len; i++)
        watch(original, watched, data_pages_of(original, &g_array_index(segments, Segment, i)));
    watch(original, watched, (Extent){heap.address, page_ceiling(size)});
    original->snapshot = snapshot_take(watched, (Span){0}, (Span){0});
}

void sf_original_restore_state(Original *original) {
    snapshot_restore(original->snapshot);
}

void sf_port_save_state(PortSide *side, void *pages, size_t size) {
    side->has_saved_pages = true;
    port_snapshot_take(side->port, (Span){pages, size});
}

void sf_port_restore_state(PortSide *side) {
    port_snapshot_restore(side->port);
}
