// Running one case in a port.
#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/run/isolation.h"
#include "harness/schema/message.h"
#include "harness/schema/packed.h"

#include <dlfcn.h>
#include <unistd.h>

enum { OUTPUT_ROOM = 8 << 20, INPUT_ROOM = 1 << 20, GUARD_ZONE = 128 };

static ReadOnly read_only_new(size_t size) {
    uint8_t *bytes = pages_allocate(size);
    return (ReadOnly){bytes, pages_alias_read_only(bytes, size), size};
}

static void read_only_clear(ReadOnly *memory) {
    pages_free(memory->bytes, memory->size);
    pages_free((void *)memory->view, memory->size);
    *memory = (ReadOnly){0};
}

static void read_port_arguments(void *context, const char *kinds, Argument *arguments) {
    for (const Argument *given = context; *kinds; kinds++)
        *arguments++ = *given++;
}

void sf_port_report(PortSide *side, uint32_t type, int32_t code, const char *format,
                    const Argument *arguments) {
    if (type == EVENT_ERROR)
        side->seen->outcome = MAX(side->seen->outcome, OUTCOME_ERROR);
    if (!observe_formatted(side->seen, type, code, format, read_port_arguments,
                           (void *)arguments)) {
        side->seen->outcome = OUTCOME_FAULT;
        g_strlcpy(side->seen->detail, "null text in a message", sizeof side->seen->detail);
    }
}

PortSide *port_side_open(const Target *target, Port *port, const Binary *peer, void *input,
                         GError **error) {
    if (!port_covers(port, target)) {
        sf_error_set(error, "not covered: the port does not export %s", target->port_function);
        return NULL;
    }
    PortSide *side = g_new(PortSide, 1);
    *side = (PortSide){target,
                       port,
                       (void (*)(void))dlsym(port->library, target->port_function),
                       pages_alias_read_only(input, target->case_size),
                       pages_allocate(sizeof(Observation)),
                       .hang_milliseconds = PORT_HANG_MILLISECONDS,
                       .outputs = pages_allocate(OUTPUT_ROOM),
                       .inputs = read_only_new(INPUT_ROOM),
                       .writable_input = input,
                       .peer = peer};

    return side;
}

void port_side_close(PortSide *side) {
    g_clear_pointer(&side->isolation, isolation_close);
    pages_free((void *)side->input, side->target->case_size);
    pages_free(side->seen, sizeof(Observation));
    pages_free(side->outputs, OUTPUT_ROOM);
    read_only_clear(&side->inputs);
    read_only_clear(&side->table);
    g_free(side);
}

// Outputs go downwards from an inaccessible page, so that a write far past the first one faults.
void *sf_port_output(PortSide *side, const char *name, size_t size) {
    size_t room = (size + 15) / 16 * 16 + 2UL * GUARD_ZONE;
    g_assert(side->given_count < PORT_MAX_OUTPUTS &&
             room <= (size_t)(side->next_output - side->outputs));
    side->next_output -= room;
    memset(side->next_output, PATTERN_BYTE, room);
    side->given[side->given_count].name = name;
    side->given[side->given_count].size = size;
    return side->given[side->given_count++].bytes = side->next_output + GUARD_ZONE;
}

void *sf_port_table(PortSide *side, size_t size) {
    if (G_UNLIKELY(!side->table.bytes)) {
        side->table = read_only_new(size);
        memset(side->table.bytes, PATTERN_BYTE, size);
    }
    return side->table.bytes;
}

static bool is_zone_intact(const uint8_t *zone) {
    uint8_t changed = 0;
    for (int i = 0; i < GUARD_ZONE; i++)
        changed |= zone[i] ^ PATTERN_BYTE;
    return !changed;
}

static void check_guard_zones(PortSide *side) {
    for (unsigned i = 0; i < side->given_count; i++) {
        const uint8_t *bytes = side->given[i].bytes;
        const uint8_t *after = bytes + side->given[i].size, *before = bytes - GUARD_ZONE;
        if (G_LIKELY(is_zone_intact(after) && is_zone_intact(before)))
            continue;
        const uint8_t *stray = is_zone_intact(after) ? before : after;
        while (*stray == PATTERN_BYTE)
            stray++;
        sf_observe_stray_write(side->seen, side->given[i].name, (int32_t)(stray - bytes), *stray);
        return;
    }
}

static void run_case(void *context) {
    PortSide *side = context;
    if (G_UNLIKELY(!float_control_is_default(side->port->float_control)))
        float_control_set(side->port->float_control);
    side->target->run_port(side, side->input);
    check_guard_zones(side);
}

static void note_bad_end(PortSide *side, int end) {
    Observation *seen = side->seen;
    bool overflowed = seen->used + PAGE_BYTES >= G_N_ELEMENTS(seen->words);
    bool endless = end == GUARD_HUNG || overflowed;
    seen->outcome = endless ? OUTCOME_BUDGET : OUTCOME_FAULT;
    const char *how = endless               ? "it did not end"
                      : end == GUARD_EXITED ? "it called exit"
                                            : g_strsignal(end);
    g_strlcpy(seen->detail, how, sizeof seen->detail);
    if (side->table.bytes) // the case had no chance to put its pattern back
        memset(side->table.bytes, PATTERN_BYTE, side->table.size);
}

void port_side_run_here(PortSide *side) {
    sf_observation_clear(side->seen);
    side->next_output = side->outputs + OUTPUT_ROOM;
    side->given_count = 0;
    side->inputs_used = 0;
    History *history = side->history;
    if (history) {
        history_add(history, side->target, side->writable_input, side->packed, side->packed_size);
        history->in_port = true;
    }
    side->packed = NULL;
    int end = guard_run(run_case, side, side->hang_milliseconds);
    FloatControl left = float_control_take();
    if (history)
        history->in_port = false;
    if (G_UNLIKELY(end != GUARD_RETURNED))
        note_bad_end(side, end);
    else if (G_UNLIKELY(!float_control_is_default(left)))
        put_words(observe(side->seen, EVENT_FLOAT_CONTROL, 2), (uint32_t[]){left.mxcsr, left.x87},
                  2);
}

static void recover_or_end(const PortSide *side) {
    if (g_strcmp0(side->seen->detail, side->port->survivable) == 0) {
        port_state_restore(side->port->fresh);
        side->history->is_stale = true;
        return;
    }
    side->history->outcome = side->seen->outcome;
    g_strlcpy(side->history->detail, side->seen->detail, sizeof side->history->detail);
    _exit(1);
}

void port_side_run_after(PortSide *side, const GArray *earlier) {
    if (!side->isolation)
        side->isolation = isolation_open(side);
    isolation_run(side->isolation, earlier);
    if (side->seen->outcome > OUTCOME_ERROR)
        observation_trim(side->target, side->seen);
}

void port_side_run(PortSide *side) {
    if (G_UNLIKELY(side->port->isolated)) {
        side->packed = NULL; // the child would not see it change
        port_side_run_after(side, NULL);
        return;
    }
    port_side_run_here(side);
    if (G_UNLIKELY(port_side_died(side)) && side->port->ends_process)
        recover_or_end(side);
    if (G_UNLIKELY(side->seen->outcome > OUTCOME_ERROR))
        observation_trim(side->target, side->seen);
}
