// The port's side of a declared target: the user's own functions, called through stubs.
#include "harness/pack/declared_sides.h"
#include "harness/pack/side.h"
#include "harness/run/port_link.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/mman.h>

enum { STUB_ROOM = 1 << 20 };

typedef struct {
    Side side;
    PortSide *port;
    uint8_t *stubs;   // then the slots
    uint8_t **inputs; // a copy of each const global, by its number
    bool has_inputs, has_failed_setup;

    jmp_buf escape; // from a callee that does not return
} State;

static void serve_callee(void *context) {
    State *state = context;
    if (!side_serve_callee(&state->side))
        _longjmp(state->escape, 1);
}

static bool call_directly(Side *side, const Frame *frame) {
    (void)side;
    ((void (*)(void))frame->entry)();
    return true;
}

static bool call_with_escape(Side *side, const Frame *frame) {
    if (_setjmp(((State *)side)->escape))
        return false;
    return call_directly(side, frame);
}

static bool place_global(State *state, Arena *arena, GError **error) {
    const Declaration *global = arena->buffer->declaration;
    if (!(arena->start = port_variable(state->port->port, global->port_name, arena->room, error)))
        return false;
    arena->end = arena->start + arena->room;
    state->inputs[arena - state->side.arenas] = arena->is_writable ? NULL : g_malloc(arena->room);
    state->has_inputs |= !arena->is_writable;
    return true;
}

static bool place_arenas(State *state, GError **error) {
    Side *side = &state->side;
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        if (arena->kind == ARENA_GLOBAL && !place_global(state, arena, error))
            return false;
        if (arena->kind != ARENA_FENCED)
            continue;
        arena->start = pages_allocate(arena->room);
        arena->end = arena->start + arena->room;
        if (!arena->is_writable)
            arena->shift = (uintptr_t)pages_alias_read_only(arena->start, arena->room) -
                           (uintptr_t)arena->start;
    }
    return true;
}

static bool find_functions(State *state, GError **error) {
    Side *side = &state->side;
    const Port *port = state->port->port;
    for (Frame *frame = side->calls; frame < side->callees; frame++)
        if (!(frame->function = (uintptr_t)port_function(port, frame->host->port_name)))
            return sf_error_set(error, "the port does not export its step %s",
                                frame->host->port_name);
    for (Frame *frame = side->callees; frame < side->setups; frame++) {
        if (frame->layout.stack_bytes > PORT_STACK_ARGUMENT_BYTES)
            return shape_refuse(
                &frame->own->value, error,
                "a supplied callee can have at most %d bytes of arguments on the stack",
                PORT_STACK_ARGUMENT_BYTES);
        if (!port_can_redirect(port, frame->host->port_name, error))
            return false;
    }
    // A port that keeps its state in its own form may need no set-up.
    for (Frame *frame = side->setups; frame < side->setups + side->setup_count; frame++)
        frame->function = (uintptr_t)port_function(port, frame->host->port_name);
    return true;
}

static bool write_stubs(State *state, GError **error) {
    Side *side = &state->side;
    Stubs stubs = {state->stubs, (uintptr_t)state->stubs, .room = STUB_ROOM,
                   .data = (uintptr_t)side->data};
    stub_write_gate(&stubs, serve_callee, state, 0);
    for (Frame *frame = side->calls; frame < side->setups + side->setup_count; frame++)
        if (frame >= side->callees && frame < side->setups)
            frame->entry = stub_write_callee(&stubs, &frame->layout, frame_address(side, frame),
                                             frame - side->callees, frame->host->takes_format);
        else if (frame->function)
            frame->entry = stub_write_call(&stubs, &frame->layout, frame_address(side, frame),
                                           frame->function);
    if (stubs.used > stubs.room)
        return sf_error_set(error, "its functions have too many arguments in all");
    return mprotect(state->stubs, STUB_ROOM, PROT_READ | PROT_EXEC) == 0 ||
           sf_error_set(error, "cannot make the port's stubs executable: %s", g_strerror(errno));
}

static bool place_functions(State *state, GError **error) {
    Side *side = &state->side;
    for (Arena *arena = side->arenas; arena < side->arenas + side->declared->buffer_count;
         arena++) {
        if (arena->kind != ARENA_FUNCTION)
            continue;
        const Frame *callee = side_callee_of(side, arena->buffer->declaration);
        const char *name = arena->buffer->declaration->port_name;
        arena->start = arena->end = arena->objects->bytes =
            callee ? (uint8_t *)callee->entry : port_function(state->port->port, name);
        if (!arena->start)
            return sf_error_set(error, "the port does not export %s, which SF_INTO names", name);
    }
    return true;
}

static void close_port(void *context) {
    State *state = context;
    Side *side = &state->side;
    for (unsigned i = 0; side->arenas && i < side->declared->buffer_count; i++) {
        const Arena *arena = &side->arenas[i];
        g_free(state->inputs[i]);
        if (arena->kind == ARENA_FENCED && arena->shift)
            pages_free((void *)((uintptr_t)arena->start + arena->shift), arena->room);
        if (arena->kind == ARENA_FENCED)
            pages_free(arena->start, arena->room);
    }
    pages_free(state->stubs, STUB_ROOM + side->slot_bytes);
    side_clear(side);
    g_free(state->inputs);

    g_free(state);
}

static bool open_port(PortSide *port, GError **error) {
    const Declared *declared = declared_of(port->target);
    State *state = port->state = g_new(State, 1);
    *state = (State){.port = port, .inputs = g_new0(uint8_t *, declared->buffer_count + 1)};
    Side *side = &state->side;
    if (!side_plan(side, declared, PLATFORM_LINUX64,
                   declared->header->is_bytecode ? BYTECODE_PLATFORM
                                                 : declared_platform(declared, port->peer),
                   false, error) ||
        !find_functions(state, error) || !place_arenas(state, error))
        return false;
    side->seen = port->seen;
    side->input = port->input;
    side->call = declared->callee_count ? call_with_escape : call_directly;
    state->stubs = pages_allocate(STUB_ROOM + side->slot_bytes);
    side_place(side, state->stubs + STUB_ROOM, 0);
    return write_stubs(state, error) && place_functions(state, error);
}

static unsigned result_registers(const CallLayout *layout) {
    unsigned results = layout->has_addresses ? PORT_RESULT_RAX : 0;
    for (unsigned i = 0; i < layout->outputs->len; i++) {
        Location location = g_array_index(layout->outputs, Piece, i).location;
        results |= location.kind == LOCATION_VECTOR
                       ? (location.number ? PORT_RESULT_XMM1 : PORT_RESULT_XMM0)
                       : (location.number ? PORT_RESULT_RDX : PORT_RESULT_RAX);
    }
    return results;
}

static void start_port(PortSide *port) {
    State *state = port->state;
    Side *side = &state->side;
    for (const Frame *frame = side->callees; frame < side->setups; frame++)
        port_redirect_with_results(port->port, frame->host->port_name, (void *)frame->entry,
                                   result_registers(&frame->layout));
    state->has_failed_setup = !side_run_setups(side);
    if (declared_has_state(side->declared))
        port_snapshot_take(port->port, (Span){0});
}

static void note_trouble(State *state) {
    Side *side = &state->side;
    const Trouble *trouble = &side->trouble;
    if (trouble->kind == TROUBLE_STRAY) {
        const Object *object = arena_object_near(trouble->arena, trouble->address);
        const uint8_t *start = object ? object->bytes : trouble->arena->end;
        sf_observe_stray_write(side->seen, trouble->arena->buffer->name,
                               (int32_t)(trouble->address - (uintptr_t)start), trouble->byte);
        return;
    }
    side->seen->outcome = trouble->kind == TROUBLE_FULL   ? OUTCOME_BUDGET
                          : trouble->kind == TROUBLE_NULL ? OUTCOME_FAULT
                                                          : OUTCOME_INCONCLUSIVE;
    g_strlcpy(side->seen->detail, trouble->kind == TROUBLE_NULL ? "null argument: " : "",
              sizeof side->seen->detail);
    size_t used = strlen(side->seen->detail);
    side_describe_trouble(side, side->seen->detail + used, sizeof side->seen->detail - used);
}

static void note_written_input(Observation *seen, const Arena *arena) {
    seen->outcome = OUTCOME_FAULT;
    seen->wrote_input = true;
    g_snprintf(seen->detail + strlen(seen->detail), sizeof seen->detail - strlen(seen->detail),
               "%s: it writes to %s, which is const", *seen->detail ? "" : "wrote to input",
               arena->buffer->name);
}

// With `keeps`, takes the copies; otherwise checks them.
static void watch_inputs(State *state, bool keeps) {
    const Side *side = &state->side;
    for (unsigned i = 0; i < side->declared->global_count && !side->seen->wrote_input; i++) {
        const Arena *arena = &side->arenas[i];
        if (state->inputs[i] && keeps)
            memcpy(state->inputs[i], arena->start, arena->room);
        else if (state->inputs[i] && memcmp(state->inputs[i], arena->start, arena->room) != 0)
            note_written_input(side->seen, arena);
    }
}

static void run_port(PortSide *port, const void *input) {
    (void)input;
    State *state = port->state;
    Side *side = &state->side;
    if (G_UNLIKELY(state->has_failed_setup)) {
        side->seen->outcome = OUTCOME_FAULT;
        g_strlcpy(side->seen->detail, "error in set-up: it called a callee that never returns",
                  sizeof side->seen->detail);
        return;
    }
    if (declared_has_state(side->declared))
        port_snapshot_restore(port->port);
    side_begin_case(side);
    if (state->has_inputs)
        watch_inputs(state, true);
    bool has_ended = side_run_case(side);
    if (G_UNLIKELY(side->seen->outcome > OUTCOME_ERROR && !side->trouble.kind))
        return;
    if (G_UNLIKELY(!has_ended))
        note_trouble(state);
    else if (state->has_inputs)
        watch_inputs(state, false);
}

static void explain_fault(PortSide *port, uint64_t address) {
    const Side *side = port->state;
    const Arena *arena = side_arena_near(side, address);
    Observation *seen = side->seen;
    if (!arena || arena->kind != ARENA_FENCED)
        return;
    const Object *object = arena_object_near(arena, address);
    size_t used = strlen(seen->detail);
    if (address - arena->shift - (uintptr_t)object->bytes < object_size(arena, object))
        note_written_input(seen, arena);
    else
        g_snprintf(seen->detail + used, sizeof seen->detail - used,
                   ": it runs off %s, of %zu bytes", arena->buffer->name,
                   object_size(arena, object));
}

static bool may_have_inlined(const State *state, const Frame *callee) {
    for (const Frame *frame = state->side.calls; frame < state->side.callees; frame++)
        if (port_may_have_inlined(state->port->port, frame->host->port_name,
                                  callee->host->port_name))
            return true;
    return false;
}

static const char *port_hides(PortSide *port, uint32_t event) {
    State *state = port->state;
    for (Frame *callee = state->side.callees; callee < state->side.setups; callee++) {
        if (callee->call->event != (int)event)
            continue;
        if (!callee->inlining)
            callee->inlining = may_have_inlined(state, callee) ? INLINING_POSSIBLE : INLINING_NONE;
        if (callee->inlining == INLINING_POSSIBLE)
            return "the port has its own, and seems to have inlined it; leave it undefined there, "
                   "build with -fno-inline, or do not supply it";
    }
    return NULL;
}

static bool makes_no_call(const Target *target, const void *input) {
    const Declared *declared = declared_of(target);
    return !declared->first_count &&
           !((const AnyList *)((const uint8_t *)input + declared->steps_at))->count;
}

void declared_add_port(Declared *declared) {
    Target *target = &declared->target;
    target->port_function = declared->calls->declaration->port_name;
    target->open_port = open_port;
    target->start_port = start_port;
    target->run_port = run_port;
    target->explain_port_fault = explain_fault;
    target->port_hides = declared->callee_count ? port_hides : NULL;
    target->close_port = close_port;
    target->makes_no_call = makes_no_call;
}
