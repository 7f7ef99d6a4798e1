#include "harness/pack/setup.h"

#include "harness/pack/cache.h"
#include "harness/pack/declared_original.h"
#include "harness/pack/locate.h"
#include "harness/run/libc.h"
#include "slicefuzz/file.h"
#include "slicefuzz/terminal.h"

// The address and the bytes of each extent that has changed. The last is the heap.
#define SNAPSHOT_TYPE "a(tay)"
enum { MAX_SNAPSHOT_BYTES = IMAGE_MAX_SPAN + GUEST_HEAP_SIZE };

// A hook on writes would make a long set-up ten times slower, so this one traces nothing.
static Tracer setup_tracer = {.context = &setup_tracer};

bool setup_runs_in(const Original *original) {
    return original->machine->tracer.context == &setup_tracer;
}

// A variable counts whole: set-up may leave most of it as zeros. Without its symbol, words that lie
// close together count as one.
static Extent changed_extent(const Image *image, uint64_t address, const Extent *last) {
    enum { WORD = 8, WIDEST_GAP = 64 };
    const Symbol *variable = sf_image_variable_at(image, address);
    if (variable)
        return (Extent){variable->address, variable->size};
    uint64_t first = address / WORD * WORD, end = first + WORD;
    if (last && first <= last->address + last->size + WIDEST_GAP)
        first = MIN(first, last->address + last->size);
    return (Extent){first, end - first};
}

static void add_changes(const Original *original, const Segment *segment, const uint8_t *before,
                        GArray *changed) {
    const uint8_t *after = memory_at(&original->machine->memory, segment->address, segment->size);
    uint64_t end = segment->address + segment->size;
    for (uint64_t offset = 0; offset < segment->size; offset++) {
        if (before[offset] == after[offset])
            continue;
        Extent extent =
            changed_extent(original->binary->image, segment->address + offset,
                           changed->len ? &g_array_index(changed, Extent, changed->len - 1) : NULL);
        extent.size = MIN(extent.size, end - extent.address);
        g_array_append_val(changed, extent);
        offset = MAX(offset, extent.address + extent.size - segment->address - 1);
    }
}

static GArray *run_and_compare(Original *original, GError **error) {
    const GArray *segments = original->binary->image->segments;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < segments->len; i++) {
        const Segment *segment = &g_array_index(segments, Segment, i);
        const void *bytes = memory_at(&original->machine->memory, segment->address, segment->size);
        g_ptr_array_add(copies,
                        segment->access & ACCESS_WRITE ? g_memdup2(bytes, segment->size) : NULL);
    }
    if (!declared_run_setups(original, error))
        return NULL;
    GArray *changed = g_array_new(false, false, sizeof(Extent));
    for (unsigned i = 0; i < segments->len; i++)
        if (copies->pdata[i])
            add_changes(original, &g_array_index(segments, Segment, i), copies->pdata[i], changed);
    extents_join(changed);
    return changed;
}

static GVariant *run_setup(const Original *for_whom, GError **error) {
    int64_t start = g_get_monotonic_time();
    g_autoptr(Original) original = original_open(for_whom->target, for_whom->binary, CPU_UNICORN,
                                                 for_whom->input, &setup_tracer, error);
    g_autoptr(GArray) changed = original ? run_and_compare(original, error) : NULL;
    if (!changed)
        return NULL;
    libc_keep_heap(original);
    g_array_append_vals(changed, &(Extent){GUEST_HEAP, libc_heap_end(original) - GUEST_HEAP}, 1);
    GVariantBuilder snapshot;
    g_variant_builder_init(&snapshot, G_VARIANT_TYPE(SNAPSHOT_TYPE));
    for (unsigned i = 0; i < changed->len; i++) {
        Extent extent = g_array_index(changed, Extent, i);
        const uint8_t *bytes = memory_at(&original->machine->memory, extent.address, extent.size);
        g_variant_builder_add(
            &snapshot, "(t@ay)", extent.address,
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, bytes, extent.size, 1));
    }
    int64_t seconds = (g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (seconds > 1)
        sf_terminal_print(stderr, "%s: its set-up took %ld s, and is now cached for this image\n",
                          for_whom->target->name, seconds);
    return g_variant_ref_sink(g_variant_builder_end(&snapshot));
}

// Targets with the same set-up and the same supplied callees share one, whatever else the pack has.
static char *snapshot_path(const Original *original, GError **error) {
    const Side *side = original->state;
    g_autoptr(GChecksum) functions = g_checksum_new(G_CHECKSUM_SHA256);
    for (const Frame *frame = side->callees; frame < side->setups + side->setup_count; frame++) {
        uint64_t address = locate(side->declared, frame->own, original->binary, NULL);
        g_checksum_update(functions, (const guchar *)&address, sizeof address);
        declarations_add_to_hash(functions, frame->own->json);
    }
    return cache_path(".memory", error, "set-up", original->binary->image->sha256,
                      g_checksum_get_string(functions), NULL);
}

static GVariant *load_snapshot(const Original *original, GError **error) {
    g_autofree char *path = snapshot_path(original, error);
    g_autoptr(GBytes) stored = path ? sf_file_read(path, MAX_SNAPSHOT_BYTES, NULL) : NULL;
    g_autoptr(GVariant) snapshot = stored ? g_variant_ref_sink(g_variant_new_from_bytes(
                                                G_VARIANT_TYPE(SNAPSHOT_TYPE), stored, false))
                                          : NULL;
    if (!path || (snapshot && g_variant_n_children(snapshot)))
        return g_steal_pointer(&snapshot);
    g_autoptr(GVariant) fresh = run_setup(original, error);
    return fresh && sf_file_replace(path, g_variant_get_data(fresh), g_variant_get_size(fresh),
                                    error)
               ? g_steal_pointer(&fresh)
               : NULL;
}

bool setup_apply(Original *original, GArray *state, GError **error) {
    g_autoptr(GVariant) snapshot = load_snapshot(original, error);
    for (size_t i = 0; snapshot && i < g_variant_n_children(snapshot); i++) {
        Extent extent;
        g_autoptr(GVariant) part = NULL;
        g_variant_get_child(snapshot, i, "(t@ay)", &extent.address, &part);
        const void *bytes = g_variant_get_fixed_array(part, &extent.size, 1);
        uint8_t *memory = memory_at(&original->machine->memory, extent.address, extent.size);
        if (!memory)
            return sf_error_set(error, "its cached set-up is damaged; delete slicefuzz/packs in %s",
                                g_get_user_cache_dir());
        if (extent.size) {
            memcpy(memory, bytes, extent.size);
            g_array_append_val(state, extent);
        }
    }
    if (snapshot)
        libc_keep_heap(original);
    return snapshot;
}
