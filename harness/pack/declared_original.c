// Runs a declared target's cases on the original.
#include "harness/pack/declared_original.h"

#include "harness/pack/declared_sides.h"

#include <signal.h>

void declared_serve_callee(void *context) {
    OriginalSide *state = context;
    state->side.data->stops = !side_serve_callee(&state->side);
}

bool declared_call(Side *side, const Frame *frame) {
    OriginalSide *state = (OriginalSide *)side;
    Machine *machine = state->original->machine;
    if (G_LIKELY(stub_run(machine, frame->entry) == STOP_RETURNED &&
                 side->seen->outcome == OUTCOME_RETURNED))
        return true;
    state->stop = machine->stop;
    return false;
}

uint8_t *declared_reach(Side *side, uint64_t address, size_t size, bool writes) {
    const Machine *machine = ((OriginalSide *)side)->original->machine;
    const Tracer *tracer = &machine->tracer;
    uint8_t *bytes = memory_at(&machine->memory, address, size);
    uint64_t at = address;
    while (bytes && at < address + size &&
           memory_access(&machine->memory, at) & (writes ? ACCESS_WRITE : ACCESS_READ))
        at = page_floor(at) + PAGE_BYTES;
    if (!bytes || at < address + size) {
        side_note_trouble(side, (Trouble){writes ? TROUBLE_WRITE : TROUBLE_READ, at});
        return NULL;
    }
    if (G_UNLIKELY(writes ? tracer->write : tracer->read))
        (writes ? tracer->write : tracer->read)(tracer->context, address, size);
    return bytes;
}

static uint64_t place_of(const Machine *machine, Location location) {
    switch (location.kind) {
    case LOCATION_REGISTER:
        return place_of_register(location.number);
    case LOCATION_VECTOR:
        return PLACE_OF_VECTORS + (uint64_t)location.number * PLACE_SIZE;
    case LOCATION_X87:
        return PLACE_OF_X87 + (uint64_t)location.number * PLACE_SIZE;
    default:
        return machine_register(machine, location.number) + location.offset;
    }
}

static void note_origin(Side *side, const uint8_t *bytes, size_t size) {
    if (!side->provenance)
        return;
    uint32_t words = text_words(size);
    const Original *original = ((OriginalSide *)side)->original;
    const Memory *memory = &original->machine->memory;
    for (const Region *region = memory->regions; region < memory->regions + memory->count; region++)
        if ((uintptr_t)bytes - (uintptr_t)region->host < region->size)
            original->note_output(side->provenance, side->out,
                                  region->address + (bytes - region->host), words);
    // The stub has copied the last call's outputs to its slots.
    const GArray *outputs = side->last_call ? side->last_call->layout.outputs : NULL;
    for (unsigned i = 0; outputs && i < outputs->len; i++) {
        const Piece *piece = &g_array_index(outputs, Piece, i);
        for (size_t word = 0; word < words && !piece->by_address; word++) {
            size_t offset =
                (uintptr_t)(bytes + 4 * word) - (uintptr_t)(side->last_call->slots + piece->slot);
            if (offset < piece->size)
                original->note_output(side->provenance, side->out + word,
                                      place_of(original->machine, piece->location) + offset, 1);
        }
    }
}

// A fault that no better declaration would take away, such as a division by zero.
static bool is_its_own_fault(const Stop *stop) {
    const char *const reasons[] = {"exception", "bad instruction", g_strsignal(SIGFPE),
                                   g_strsignal(SIGILL), NULL};
    return stop->kind == STOP_FAULT && g_strv_contains(reasons, stop->reason);
}

static bool is_input(const OriginalSide *state, uint64_t address) {
    const Arena *arena = side_arena_near(&state->side, page_floor(address) + PAGE_BYTES - 1);
    return (arena && arena->kind == ARENA_FENCED && !arena->is_writable &&
            address - arena->shift - (uintptr_t)arena->start < arena->room) ||
           data_pages_kind(state->pages, address) == DATA_INPUT;
}

// This is only a first word on it. The audit finds the instruction and the cause.
static void note_failure(OriginalSide *state, uint64_t address) {
    const Side *side = &state->side;
    Observation *seen = side->seen;
    if (seen->outcome == OUTCOME_INCONCLUSIVE)
        return;
    seen->wrote_input = address && is_input(state, address);
    seen->outcome = seen->wrote_input || (!side->trouble.kind && is_its_own_fault(&state->stop))
                        ? OUTCOME_FAULT
                        : OUTCOME_INCONCLUSIVE;
    if (side->trouble.kind > TROUBLE_STRAY)
        side_describe_trouble(side, seen->detail, sizeof seen->detail);
    else if (state->stop.kind == STOP_UNTRUSTED)
        g_snprintf(seen->detail, sizeof seen->detail, "%s cannot be emulated faithfully",
                   state->stop.reason);
    else if (state->stop.kind == STOP_FAULT)
        g_snprintf(seen->detail, sizeof seen->detail, "%s at 0x%lx", state->stop.reason,
                   state->stop.address);
    else if (state->stop.kind == STOP_BUDGET)
        g_strlcpy(seen->detail, "it did not end", sizeof seen->detail);
    else
        g_snprintf(seen->detail, sizeof seen->detail,
                   "it uses memory that is not declared, at 0x%lx", address);
}

static void run_again(OriginalSide *state) {
    Machine *machine = state->original->machine;
    machine_reset(machine);
    memset(machine->edges.counters, 0, machine->edges.size);
    state->attempt++;
    sf_original_run(state->original);
    state->attempt--;
}

static void run_original(Original *original, const void *input) {
    (void)input;
    OriginalSide *state = original->state;
    Side *side = &state->side;
    side->provenance = original->provenance;
    side->note_taken = side->provenance ? note_origin : NULL;
    state->stop.kind = STOP_RETURNED;
    side_begin_case(side);
    data_pages_begin_case(state->pages);
    bool has_ended = side_run_case(side);
    uint64_t stray = data_pages_end_case(state->pages);
    if (G_LIKELY(has_ended && !stray && side->seen->outcome <= OUTCOME_ERROR))
        return;
    uint64_t address = side->trouble.kind               ? side->trouble.address
                       : state->stop.kind == STOP_FAULT ? state->stop.address
                                                        : stray;
    if ((side->trouble.kind == TROUBLE_WRITE || state->stop.kind == STOP_FAULT) &&
        !state->is_audited && data_pages_allow_state(state->pages, address, state->attempt))
        run_again(state);
    else
        note_failure(state, address);
}

static void close_original(void *context) {
    OriginalSide *state = context;
    g_clear_pointer(&state->audit, audit_close);
    g_clear_pointer(&state->pages, data_pages_close);
    g_array_unref(state->sites);
    g_hash_table_unref(state->drafts);
    side_clear(&state->side);
    g_free(state);
}

void declared_add_original(Declared *declared) {
    Target *target = &declared->target;
    target->prepare = declared_prepare;
    target->start = declared_start;
    target->run_original = run_original;
    target->audit = audit_case;
    target->original_hides = declared->callee_count ? declared_original_hides : NULL;
    target->close_original = close_original;
}
