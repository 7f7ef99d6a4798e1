#include "harness/pack/draft_call.h"

#include "harness/pack/draft_library.h"
#include "slicefuzz/code_step.h"

enum { LONGEST_FORMAT = 1024 };

typedef struct {
    Tracker *tracker;
    Signature *callee;
    int64_t arguments; // where those on the stack begin
} Call;

Signature *call_find_callee(Tracker *tracker, const Instruction *instruction) {
    const Image *image = tracker->image;
    uint64_t address = sf_code_branch_target(instruction);
    if (!address) {
        Held target = state_operand(tracker, instruction, 0);
        state_consume(tracker, target, &(Use){image->pointer_size, .is_called = true});
        if (target.kind != HELD_GLOBAL || target.is_indexed)
            return NULL;
        address = (uint64_t)target.offset;
    }
    const char *import = sf_code_import_at(image, address);
    if (import || (import = sf_code_import_in(image, address)))
        return signature_of_import(tracker->signatures, import);
    uint64_t behind_stub = sf_code_stub_target(image, address);
    address = behind_stub ? behind_stub : address;
    return sf_image_is_code(image, address) ? signature_of_function(tracker->signatures, address)
                                            : NULL;
}

static Held argument_at(const Call *call, int place, unsigned size) {
    if (place < PLACE_STACK)
        return place < 0 ? (Held){0} : call->tracker->state->registers[place];
    int64_t offset = (int64_t)(place - PLACE_STACK) * call->tracker->image->pointer_size;
    return state_load_stack(call->tracker, call->arguments + offset, size);
}

static void pass(const Call *call, int place, const Use *how) {
    Held held = argument_at(call, place, MAX(how->size, call->tracker->image->pointer_size));
    state_consume(call->tracker, held, how);
    if (held.kind != HELD_STACK || !how->fields || held.offset > 0)
        state_give_away(call->tracker, held);
}

// NULL unless it is the address of a constant text.
static const char *constant_text(const Image *image, Held held) {
    size_t available = 0;
    if (held.kind != HELD_GLOBAL || !sf_image_is_constant(image, (uint64_t)held.offset) ||
        sf_image_is_code(image, (uint64_t)held.offset))
        return NULL;
    const uint8_t *bytes = sf_image_bytes(image, (uint64_t)held.offset, &available);
    return bytes && memchr(bytes, 0, MIN(available, LONGEST_FORMAT)) ? (const char *)bytes : NULL;
}

static void pass_to_library(const Call *call) {
    const Image *image = call->tracker->image;
    const char *letters = call->callee->letters;
    size_t count = strcspn(letters, ".>");
    uint64_t extent = 0;
    Placer placer = {image};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Use) how = use_new();
        Held held = argument_at(call, library_argument(&placer, letters[i], how), 4);
        if (letters[i] == 'n' && held.kind == HELD_CONSTANT && held.offset > 0)
            extent = (uint64_t)held.offset;
    }
    placer = (Placer){image};
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Use) how = use_new();
        int place = library_argument(&placer, letters[i], how);
        if (extent && strchr("Trw", letters[i])) {
            use_field(how, 0)->extent = extent;
            use_field(how, 0)->is_indexed = letters[i] == 'T';
        }
        pass(call, place, how);
    }
}

static bool pass_by_format(const Call *call, Placer placer) {
    const Image *image = call->tracker->image;
    const char *format =
        constant_text(image, argument_at(call, call->callee->format, image->pointer_size));
    if (!format)
        return false;
    g_autofree char *letters = library_format_letters(format);
    for (const char *letter = letters; *letter; letter++) {
        g_autoptr(Use) how = use_new();
        pass(call, library_argument(&placer, *letter, how), how);
    }
    return true;
}

// An unknown import is known by what its callers give it.
static void pass_unknown(const Call *call, int place) {
    const Image *image = call->tracker->image;
    Held held = argument_at(call, place, image->pointer_size);
    Use how = {MAX(held.size, 4), held.is_float || (place >= PLACE_XMM && place < PLACE_STACK)};
    if (held.kind == HELD_TRACKED && held.age == AGE_READ) // passed on as it came
        how.size = MAX(held.use->size, 4);
    pass(call, place, &how);
    if (!call->callee || !call->callee->returned[0])
        return;
    Use *parameter = call->callee->places[place];
    use_merge_value(parameter, &how);
    const char *text = constant_text(image, held);
    if (text && g_ascii_isprint(*text))
        library_argument(&(Placer){image}, 't', parameter);
    else if (held.kind == HELD_GLOBAL || held.kind == HELD_STACK)
        library_argument(&(Placer){image}, 'r', parameter);
}

// The last register that was set and not read is taken for the last argument, and so is the last
// such word in a row on the stack.
static void pass_what_was_set(const Call *call, Placer placer, bool is_float) {
    int places[PLACE_COUNT];
    unsigned count = 0, passed = 0;
    const Image *image = placer.image;
    for (int place; (place = placer_next(&placer, is_float, image->pointer_size)) >= 0;) {
        Held held = argument_at(call, place, image->pointer_size);
        if (place >= PLACE_STACK && (is_float || passed < count || held.age != AGE_UNREAD))
            break;
        places[count++] = place;
        if (held.age == AGE_UNREAD)
            passed = count;
        if (held.size > image->pointer_size)
            placer.words++;
    }
    for (unsigned i = 0; i < passed; i++)
        pass_unknown(call, places[i]);
}

static void pass_arguments(const Call *call) {
    const Image *image = call->tracker->image;
    const Signature *callee = call->callee;
    Placer placer = {image};
    if (callee && callee->is_complete) {
        g_autoptr(GArray) places = signature_parameters(image, callee);
        for (unsigned i = 0; i < places->len; i++) {
            int place = g_array_index(places, int, i);
            const Use *how = callee->places[place];
            placer_next(&placer, how->is_float, how->size);
            if (!callee->letters)
                pass(call, place, how);
        }
        if (callee->letters)
            pass_to_library(call);
        if (!callee->is_variadic || pass_by_format(call, placer))
            return;
    }
    pass_what_was_set(call, placer, false);
    if (image->pointer_size == 8)
        pass_what_was_set(call, placer, true);
}

static Held result_of(const Call *call) {
    const Image *image = call->tracker->image;
    const Signature *callee = call->callee;
    Held held = {0};
    if (callee->result.is_global) // which one, the callee has noted
        held = (Held){call->tracker->signature->globals, .kind = HELD_GLOBAL, .is_indexed = true};
    if (callee->result.into >= 0) {
        held = argument_at(call, callee->result.into, image->pointer_size);
        held.is_indexed = true;
        if (held.kind == HELD_CONSTANT || (held.kind == HELD_TRACKED && !use_is_pointer(held.use)))
            held = (Held){0};
    }
    held.age = callee->result.size ? AGE_FROM_CALL : AGE_READ;
    held.size = callee->result.size;
    held.is_float = callee->result.is_float;
    return held;
}

static void set_result(const Call *call, Held result) {
    State *state = call->tracker->state;
    const Signature *callee = call->callee;
    unsigned width = call->tracker->image->pointer_size;
    state->is_float_latest = result.is_float;
    if (callee && callee->returned[0]) {
        state->registers[PLACE_AX] =
            (Held){callee->returned[0], 0, HELD_TRACKED, AGE_FROM_CALL, 4, width};
        state->registers[PLACE_XMM] = (Held){callee->returned[1], 0, HELD_TRACKED, AGE_READ, 8, 8};
    } else if (result.is_float && width == 4) {
        state->x87_depth++;
    } else if (result.size) {
        state->registers[result.is_float ? PLACE_XMM : PLACE_AX] = result;
    }
}

void call_apply(Tracker *tracker, Signature *callee, bool is_tail_call) {
    State *state = tracker->state;
    Held *stack = &state->registers[PLACE_SP];
    Call call = {tracker, callee,
                 stack->offset + (is_tail_call ? tracker->image->pointer_size : 0)};
    pass_arguments(&call);
    if (callee)
        state_add_callee(tracker, callee);
    bool is_known = callee && callee->is_complete;
    Held result = is_known ? result_of(&call) : (Held){.age = AGE_FROM_CALL, .size = 4};
    uint32_t clobbered = is_known ? callee->clobbered : signature_scratch_registers(tracker->image);
    for (int place = 0; place < PLACE_STACK; place++) {
        if (clobbered >> place & 1)
            state->registers[place] = (Held){0};
        state->registers[place].age = AGE_READ;
    }
    for (unsigned i = 0; i < state->slot_count; i++)
        state->slots[i].held.age = AGE_READ;
    set_result(&call, result);
    if (is_known)
        stack->offset += callee->popped;
}
