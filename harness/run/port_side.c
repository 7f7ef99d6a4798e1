// Running one case in a port.
#include "emu/base/guard.h"
#include "emu/machine/memory.h"
#include "harness/run/hang_policy.h"
#include "harness/run/isolation.h"
#include "harness/run/port_intercept.h"
#include "harness/run/port_linker.h"
#include "harness/schema/message.h"
#include "harness/schema/packed.h"
#include "slicefuzz/pack.h"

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

void port_side_report(PortSide *side, uint32_t type, int32_t code, const char *format,
                      ArgumentReader *read, void *context) {
    if (type == EVENT_ERROR)
        side->seen->outcome = MAX(side->seen->outcome, OUTCOME_ERROR);
    if (!observe_formatted(side->seen, type, code, format, read, context)) {
        side->seen->outcome = OUTCOME_FAULT;
        g_strlcpy(side->seen->detail, "null text in a message", sizeof side->seen->detail);
    }
}

void sf_port_report(PortSide *side, uint32_t type, int32_t code, const char *format,
                    const Argument *arguments) {
    port_side_report(side, type, code, format, read_port_arguments, (void *)arguments);
}

static PortSide *running; // for the calls that a port makes with no context
static bool has_aborted;  // with sf_abort(), and has then returned
static bool has_panicked; // in this run, and the trace is of that

static bool give_up(Outcome outcome, const char *manner, const char *text) {
    Observation *seen = running ? running->seen : NULL;
    if (!seen || seen->outcome > OUTCOME_ERROR)
        return false;
    seen->outcome = outcome;
    g_strlcpy(seen->detail, manner, sizeof seen->detail);
    g_strlcat(seen->detail, text && *text ? text : "no reason given", sizeof seen->detail);
    return true;
}

void sf_decline(const char *reason) {
    give_up(OUTCOME_DECLINED, "", reason);
}

static void note_place_of_abort(void) {
    if (!death_is_among(running->port->survivable, "Aborted"))
        port_trace_take(running->port, running->trace);
    guard_break();
}

// By the time that a panic is caught, or aborts, its place is no longer on the stack.
void port_side_note_panic(void) {
    has_panicked = running != NULL;
    if (has_panicked)
        note_place_of_abort();
}

void sf_abort(const char *message) {
    if (!give_up(OUTCOME_FAULT, "Aborted: ", message))
        return;
    has_aborted = true;
    if (!has_panicked)
        note_place_of_abort();
}

static bool is_in_port(uintptr_t instruction) {
    const GArray *libraries = running->port->libraries;
    for (unsigned i = 0; i < libraries->len; i++) {
        const Span *library = &g_array_index(libraries, Span, i);
        if (instruction - (uintptr_t)library->start < library->size)
            return true;
    }
    return false;
}

// Most deaths of a port that has one on record are that one again, and unwinding is slow.
static void take_trace(void *context, int end) {
    PortSide *side = context;
    const Port *port = side->port;
    if (has_panicked && end == SIGABRT)
        return;
    if (port->isolated || !port->survivable || !*port->survivable)
        port_trace_take(port, side->trace);
}

static int run_guarded(void (*body)(void *), PortSide *side, unsigned microseconds) {
    static const GuardHooks hooks = {is_in_port, take_trace};
    running = side;
    int end = guard_run_with(body, side, microseconds, &hooks);
    running = NULL;
    if (G_UNLIKELY(has_panicked) && end == GUARD_RETURNED && !has_aborted) // the port has caught it
        side->trace->count = 0;
    has_panicked = false;
    return end;
}

PortSide *port_side_open(const Target *target, Port *port, const Binary *peer, void *input,
                         GError **error) {
    if (!port_covers(port, target)) {
        sf_error_set(error, "not covered: the port does not export %s", port_lacks(port, target));
        return NULL;
    }
    PortSide *side = g_new(PortSide, 1);
    *side = (PortSide){target,
                       port,
                       (void (*)(void))port_function(port, target->port_function),
                       pages_alias_read_only(input, target->case_size),
                       pages_allocate(sizeof(Observation)),
                       .hang_milliseconds = PORT_HANG_MILLISECONDS,
                       .outputs = pages_allocate(OUTPUT_ROOM),
                       .inputs = read_only_new(INPUT_ROOM),
                       .writable_input = input,
                       .peer = peer,
                       .set_up_milliseconds = PORT_SET_UP_MILLISECONDS,
                       .needs_set_up = port->link || target->start_port,
                       .trace = pages_allocate(sizeof(PortTrace)),
                       .hangs = hang_policy_new()};
    if (target->open_port && !target->open_port(side, error))
        g_clear_pointer(&side, port_side_close);
    return side;
}

void port_side_close(PortSide *side) {
    g_clear_pointer(&side->replica, port_side_close);
    g_clear_pointer(&side->isolation, isolation_close);
    if (side->port->set_up_by == side && side->has_saved_pages) // they are about to go
        port_make_fresh(side->port);
    else if (side->port->set_up_by == side)
        side->port->set_up_by = NULL;
    if (side->state && side->target->close_port)
        side->target->close_port(side->state);
    pages_free((void *)side->input, side->target->case_size);
    pages_free(side->seen, sizeof(Observation));
    pages_free(side->outputs, OUTPUT_ROOM);
    read_only_clear(&side->inputs);
    read_only_clear(&side->table);
    pages_free(side->trace, sizeof(PortTrace));
    g_free(side->hangs);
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

static void set_float_control(FloatControl control) {
    if (G_UNLIKELY(!float_control_is_default(control)))
        float_control_set(control);
}

static void run_case(void *context) {
    PortSide *side = context;
    set_float_control(float_control_rounded(side->port->float_control, side->rounding));
    side->target->run_port(side, side->input);
    check_guard_zones(side);
}

// The fault may have been the use of a name that nothing defines.
static void note_missing_name(PortSide *side) {
    Port *port = side->port;
    const char *name = port->link ? port_link_missing_at(port->link, guard_fault_address()) : NULL;
    if (!name)
        return;
    g_autofree char *shown = g_strescape(name, NULL);
    side->seen->outcome = OUTCOME_INCONCLUSIVE;
    g_snprintf(side->seen->detail, sizeof side->seen->detail,
               "the port uses %.300s, which nothing defines: %slink it in", shown,
               pack->port_interface.header ? "" : "declare it with SF_SUPPLIED or SF_GLOBAL, or ");
    if (!port_link_has_snapshot(port->link)) // its data may be half changed
        port->set_up_by = NULL;
}

static void note_bad_end(PortSide *side, int end) {
    Observation *seen = side->seen;
    has_aborted = false;
    bool overflowed = seen->used + PAGE_BYTES >= G_N_ELEMENTS(seen->words);
    bool endless = end == GUARD_HUNG || overflowed;
    seen->outcome = endless ? OUTCOME_BUDGET : OUTCOME_FAULT;
    const char *how = endless               ? HANG_DETAIL
                      : end == GUARD_EXITED ? "it called exit"
                                            : g_strsignal(end);
    g_strlcpy(seen->detail, how, sizeof seen->detail);
    if (end == SIGSEGV)
        note_missing_name(side);
    if (side->table.bytes) // the case had no chance to put its pattern back
        memset(side->table.bytes, PATTERN_BYTE, side->table.size);
}

static void note_bad_case(PortSide *side, int end) {
    note_bad_end(side, end);
    if ((end == SIGSEGV || end == SIGBUS) && side->seen->outcome == OUTCOME_FAULT &&
        side->target->explain_port_fault)
        side->target->explain_port_fault(side, guard_fault_address());
}

static void clear_case(PortSide *side) {
    sf_observation_clear(side->seen);
    side->next_output = side->outputs + OUTPUT_ROOM;
    side->given_count = 0;
    side->inputs_used = 0;
}

static void run_start_port(void *context) {
    PortSide *side = context;
    set_float_control(
        float_control_rounded(side->port->float_control, side->nearby_seed % ROUNDING_MODES));
    if (side->target->start_port)
        side->target->start_port(side);
    if (side->nearby_seed)
        float_control_set(side->port->float_control);
}

// Returns whether it went well. If not, the observation says how it ended.
static bool set_up(PortSide *side) {
    Port *port = side->port;
    Observation *seen = side->seen;
    g_autofree uint8_t *counters = g_malloc(port->counter_count); // they are for cases alone
    port_memory_copy(counters, port->counters, port->counter_count);
    if (port->is_used)
        port_make_fresh(port);
    port->is_used = true;
    g_strlcpy(seen->detail, IN_SET_UP, sizeof seen->detail);
    if (port->link) {
        port_link_begin_set_up(port->link);
        port_intercept_for_set_up(port);
    }
    int end = run_guarded(run_start_port, side, side->set_up_milliseconds * 1000);
    port->float_control = float_control_take();
    if (port->link)
        port_link_end_set_up(port->link);
    port_memory_copy(port->counters, counters, port->counter_count);
    if (end != GUARD_RETURNED)
        note_bad_end(side, end);
    if (seen->outcome > OUTCOME_ERROR) {
        if (port_side_died(side) && !g_str_has_suffix(seen->detail, IN_SET_UP))
            g_strlcat(seen->detail, IN_SET_UP, sizeof seen->detail);
        return false;
    }
    port->set_up_by = side;
    clear_case(side);
    return true;
}

static void add_to_history(PortSide *side) {
    History *history = side->history;
    if (history) {
        history_add(history, side->target, side->writable_input, side->packed, side->packed_size);
        history->experiments = side->is_experiment ? history->experiments + 1 : 0;
        history->in_port = true;
    }
    side->packed = NULL;
}

// A death in set-up is put down to the case, so that comes into the history first.
static bool begin_with_set_up(PortSide *side) {
    if (side->port->link)
        port_link_enter(side->port->link);
    bool is_ready = side->port->set_up_by == side;
    if (!is_ready && side->history)
        side->history->is_stale = true;
    add_to_history(side);
    return is_ready || set_up(side);
}

// Without the rounding that the run was given, or that would seem to explain the event.
static void note_float_control(PortSide *side, FloatControl left) {
    FloatControl given = float_control_rounded((FloatControl){0}, side->rounding);
    left = (FloatControl){left.mxcsr & ~given.mxcsr, left.x87 & ~given.x87};
    if (!float_control_is_default(left))
        put_words(observe(side->seen, EVENT_FLOAT_CONTROL, 2), (uint32_t[]){left.mxcsr, left.x87},
                  2);
}

void port_side_run_here(PortSide *side) {
    clear_case(side);
    History *history = side->history;
    if (G_LIKELY(!side->needs_set_up)) {
        add_to_history(side);
    } else if (!begin_with_set_up(side)) {
        if (history)
            history->in_port = false;
        return;
    }
    int end = run_guarded(run_case, side, hang_policy_microseconds(side));
    FloatControl left = float_control_take();
    if (history)
        history->in_port = false;
    if (G_UNLIKELY(end != GUARD_RETURNED))
        note_bad_case(side, end);
    else if (G_UNLIKELY(!float_control_is_default(left)))
        note_float_control(side, left);
}

void port_side_start_afresh(PortSide *side) {
    port_make_fresh(side->port);
    if (side->history)
        side->history->is_stale = true;
}

// A snapshot is put back before each case in any event, and set-up is slow.
static void recover(PortSide *side) {
    const Port *port = side->port;
    if (port->set_up_by != side || !port->link || !port_link_has_snapshot(port->link))
        port_side_start_afresh(side);
}

static void recover_or_end(PortSide *side) {
    if (side->is_experiment || death_is_among(side->port->survivable, side->seen->detail)) {
        recover(side);
        return;
    }
    side->history->outcome = side->seen->outcome;
    g_strlcpy(side->history->detail, side->seen->detail, sizeof side->history->detail);
    side->history->trace = *side->trace;
    _exit(1);
}

static void finish_bad_case(PortSide *side) {
    observation_trim(side->target, side->seen);
    // Set-up is the same for every case, so one wait at full length has shown it.
    if (side->seen->outcome == OUTCOME_BUDGET && death_is_in_set_up(side->seen))
        side->set_up_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
    if (port_side_died(side))
        port_trace_explain(side->port, side->trace, side->seen);
    side->trace->count = 0;
}

static void run_apart(PortSide *side, const GArray *earlier) {
    side->packed = NULL; // the child would not see it change
    if (!side->isolation)
        side->isolation = isolation_open(side);
    isolation_run(side->isolation, earlier);
    if (side->seen->outcome > OUTCOME_ERROR)
        finish_bad_case(side);
}

static void run_in_process(PortSide *side, const GArray *earlier) {
    (void)earlier;
    port_side_run_here(side);
    if (G_LIKELY(side->seen->outcome <= OUTCOME_ERROR))
        return;
    if (port_side_died(side) && !has_aborted && (side->port->ends_process || side->is_experiment))
        recover_or_end(side);
    has_aborted = false;
    finish_bad_case(side);
}

void port_side_run_after(PortSide *side, const GArray *earlier) {
    hang_policy_run(side, earlier, run_apart);
    if (side->shows_output && !side->is_experiment) {
        side->shows_output = false;
        isolation_show_output(side->isolation);
    }
}

void port_side_run(PortSide *side) {
    if (G_UNLIKELY(side->port->isolated))
        port_side_run_after(side, NULL);
    else if (G_UNLIKELY(side->hangs->is_on_record || side->is_experiment))
        hang_policy_run(side, NULL, run_in_process);
    else
        run_in_process(side, NULL);
}
