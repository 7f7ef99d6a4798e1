// Writes the stubs of a declared target into its machine, once that has started.
#include "harness/pack/declared_original.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

// The jump takes the place of a few instructions, none of which may be needed.
static bool jump_to_stub(OriginalSide *state, uint64_t site, uint64_t stub, const char *name,
                         GError **error) {
    const Original *original = state->original;
    const GArray *code = original->instructions;
    unsigned size = stub_jump_size(&state->stubs, site), next = sf_code_lower_bound(code, site);
    bool overlaps = (next < code->len && g_array_index(code, uint64_t, next) < site + size) ||
                    sf_code_list_has(original->entries, site);
    for (unsigned i = 1; i < size; i++)
        overlaps |= sf_code_list_has(original->barriers, site + i);
    if (overlaps)
        return sf_error_set(
            error,
            "%s, at 0x%lx, needs %u bytes for a jump, and other code that runs begins within those",
            name, site - original->binary->image->bias, size);
    machine_replace(original->machine, site, &(Symbol){.address = stub});
    return true;
}

static bool supply(OriginalSide *state, Frame *callee, GError **error) {
    Side *side = &state->side;
    const Image *image = state->original->binary->image;
    callee->entry = stub_write_callee(&state->stubs, &callee->layout, frame_address(side, callee),
                                      callee - side->callees, callee->host->takes_format);
    for (unsigned i = 0; i < image->imports->len; i++) {
        const Import *import = &g_array_index(image->imports, Import, i);
        uint8_t *slot =
            memory_at(&state->original->machine->memory, import->slot, image->pointer_size);
        if (slot && g_str_equal(import->name, callee->own->symbol))
            memcpy(slot, &callee->entry, image->pointer_size);
    }
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count; arena++)
        if (arena->kind == ARENA_FUNCTION && arena->buffer->declaration == callee->host)
            arena->start = arena->end = arena->objects->bytes = (uint8_t *)callee->entry;
    return !callee->function ||
           jump_to_stub(state, callee->function, callee->entry, callee->host->name, error);
}

static bool write_slice(OriginalSide *state, Frame *frame, GError **error) {
    uint64_t slots = frame_address(&state->side, frame);
    const Shape *result = &frame->own->value;
    uint64_t number_at =
        result->kind == SHAPE_VOID || result->location.kind ? 0 : slots + result->offset;
    frame->entry = stub_write_slice(&state->stubs, &frame->layout, slots, frame->function);
    for (unsigned i = 1; i < state->sites->len; i++) {
        uint64_t stop = g_array_index(state->sites, uint64_t, i);
        if (!stub_keeps_outputs(&state->stubs, &frame->layout, stop))
            return sf_error_set(
                error, "a slice of an image that lies this high cannot have an output in r11");
        if (!jump_to_stub(state, stop,
                          stub_write_stop(&state->stubs, &frame->layout, slots, number_at, i - 1),
                          "a stop", error))
            return false;
    }
    return true;
}

static bool write_stubs(OriginalSide *state, GError **error) {
    Side *side = &state->side;
    stub_write_gate(&state->stubs, declared_serve_callee, state, HOST_TARGET);
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++) {
        if (frame >= side->callees && frame < side->setups) {
            if (!supply(state, frame, error))
                return false;
        } else if (frame->function && frame->own->slice_count) {
            if (!write_slice(state, frame, error))
                return false;
        } else if (frame->function) {
            frame->entry = stub_write_call(&state->stubs, &frame->layout,
                                           frame_address(side, frame), frame->function);
        }
    }
    return state->stubs.used <= state->stubs.room ||
           sf_error_set(error, "its functions have too many arguments in all");
}

bool declared_run_setups(Original *original, GError **error) {
    OriginalSide *state = original->state;
    if (side_run_setups(&state->side))
        return true;
    const Stop *stop = &state->stop;
    const char *name = state->side.last_call->host->name;
    if (stop->kind == STOP_UNTRUSTED)
        return sf_error_set(error,
                            "its set-up, %s, needs %s, which slicefuzz cannot run; if that is a "
                            "function, supply it",
                            name, stop->reason);
    return sf_error_set(error, "its set-up, %s, did not return: %s", name,
                        stop->kind == STOP_BUDGET  ? "it did not end"
                        : stop->kind == STOP_FAULT ? stop->reason
                                                   : "it called a callee that never returns");
}

// The host CPU is slow with a cache line that it reaches by two addresses.
static void use_guest_addresses(Side *side) {
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count; arena++)
        if (arena->kind == ARENA_FENCED && arena->is_writable) {
            arena->start = (uint8_t *)((uintptr_t)arena->start + arena->shift);
            arena->end = arena->start + arena->room;
            arena->shift = 0;
        }
    side_place(side, (uint8_t *)((uintptr_t)side->data + side->slot_shift), 0);
}

bool declared_start(Original *original, GError **error) {
    OriginalSide *state = original->state;
    if (original->cpu == CPU_NATIVE)
        use_guest_addresses(&state->side);
    if (!write_stubs(state, error))
        return false;
    if (state->pages)
        data_pages_start(state->pages);
    return true;
}
