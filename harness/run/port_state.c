#include "harness/run/port_state.h"

#include "slicefuzz/image.h"

typedef struct {
    Span live;
    uint8_t *saved;
} Part;

struct PortState {
    GArray *parts;
};

// Not memcmp(), for the same reason as port_memory_copy().
__attribute__((no_sanitize("address", "undefined"))) static bool
differs(const uint8_t *one, const uint8_t *other, size_t size) {
    uint8_t difference = 0;
    for (size_t i = 0; i < size; i++)
        difference |= one[i] ^ other[i];
    return difference;
}

// Only pages that differ are written: most of a large port's are zeros that take no memory yet.
static void copy_changes(uint8_t *to, const uint8_t *from, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, PAGE_BYTES - (uintptr_t)(to + done) % PAGE_BYTES);
        if (differs(to + done, from + done, part))
            port_memory_copy(to + done, from + done, part);
    }
}

void port_state_add(PortState *state, Span span) {
    Part part = {span, g_malloc0(span.size)};
    copy_changes(part.saved, span.start, span.size);
    g_array_append_val(state->parts, part);
}

PortState *port_state_save(void *library) {
    PortState *state = g_new(PortState, 1);
    state->parts = g_array_new(false, false, sizeof(Part));
    g_autoptr(GArray) spans = port_memory_writable(library);
    for (unsigned i = 0; i < spans->len; i++)
        port_state_add(state, g_array_index(spans, Span, i));
    port_state_add(state, port_memory_of_thread(library));
    return state;
}

void port_state_restore(const PortState *state) {
    for (unsigned i = 0; i < state->parts->len; i++) {
        const Part *part = &g_array_index(state->parts, Part, i);
        copy_changes(part->live.start, part->saved, part->live.size);
    }
}

void port_state_free(PortState *state) {
    for (unsigned i = 0; i < state->parts->len; i++)
        g_free(g_array_index(state->parts, Part, i).saved);
    g_array_unref(state->parts);
    g_free(state);
}
