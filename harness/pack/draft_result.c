#include "harness/pack/draft_result.h"

#include "harness/pack/draft_step.h"
#include "slicefuzz/code_step.h"

enum { CALL_OPCODE = 0xe8, CALL_LENGTH = 5, MAX_CALLERS = 16, STEPS_AFTER_CALL = 12 };

static bool is_left_alone(const Tracker *tracker, int place) {
    const Held *held = &tracker->state->registers[place];
    return held->use == tracker->signature->places[place] && !held->offset && !held->is_indexed &&
           held->age == AGE_READ;
}

static void note_candidate(Candidate *candidate, const Tracker *tracker, int place) {
    const Held *held = &tracker->state->registers[place];
    candidate->is_left_alone |= is_left_alone(tracker, place);
    if (held->age > candidate->age)
        candidate->size = 0;
    if (held->age >= candidate->age && !is_left_alone(tracker, place))
        candidate->size = MAX(candidate->size, held->size);
    candidate->age = MAX(candidate->age, held->age);
}

void returns_note(Returns *returns, Tracker *tracker, unsigned popped) {
    const State *state = tracker->state;
    returns->count++;
    returns->popped = MAX(returns->popped, popped);
    for (int place = 0; place < PLACE_STACK; place++)
        returns->changed |= (uint32_t)!is_left_alone(tracker, place) << place;
    note_candidate(&returns->integer, tracker, PLACE_AX);
    note_candidate(&returns->real, tracker, PLACE_XMM);
    returns->is_float_latest |= state->is_float_latest;
    returns->is_on_x87 |= state->x87_depth > 0;
    Held result = state->registers[PLACE_AX];
    Held high_half = state->registers[PLACE_DX];
    returns->lacks_high_half |=
        result.age == AGE_READ || high_half.age != AGE_UNREAD || high_half.size != 4;
    returns->is_global |= result.kind == HELD_GLOBAL && result.age != AGE_READ;
    if (result.kind == HELD_TRACKED && !result.use->depth && use_is_pointer(result.use))
        returns->into = result.use;
    if (result.age == AGE_UNREAD) {
        state_consume(tracker, result, &(Use){result.size});
        state_give_away(tracker, result);
    }
    Held real = state->registers[PLACE_XMM];
    if (real.age == AGE_UNREAD && state->is_float_latest)
        state_consume(tracker, real, &(Use){4, true});
}

typedef struct {
    unsigned count;
    unsigned sizes[2]; // that they read of rax and of xmm0
} Callers;

// Notes which result the code after a call reads before it has changed it.
static void read_caller(const Image *image, uint64_t address, Callers *callers) {
    bool is_changed[2] = {false, false};
    Instruction instruction;
    for (unsigned n = 0; n < STEPS_AFTER_CALL && sf_code_decode(image, address, &instruction);
         n++) {
        Flow flow = sf_code_flow(&instruction.decoded);
        if (flow == FLOW_STOP || flow == FLOW_CALL)
            return;
        for (int i = instruction.decoded.operand_count - 1; i >= 0 && flow != FLOW_PADDING; i--) {
            const ZydisDecodedOperand *operand = &instruction.operands[i];
            bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
            if (!is_register && operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
                continue;
            ZydisRegister name = is_register ? operand->reg.value : operand->mem.base;
            bool is_float = name == ZYDIS_REGISTER_XMM0;
            if ((!is_float && sf_code_register_number(name) != PLACE_AX) || is_changed[is_float])
                continue;
            if (!is_register)
                callers->sizes[0] = image->pointer_size;
            else if (step_reads_operand(&instruction, i) &&
                     instruction.decoded.mnemonic != ZYDIS_MNEMONIC_PUSH) // may only make room
                callers->sizes[is_float] = MAX(callers->sizes[is_float], operand->size / 8U);
            is_changed[is_float] =
                is_register && operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        }
        address = flow == FLOW_JUMP ? sf_code_branch_target(&instruction)
                                    : address + instruction.decoded.length;
    }
}

static Callers read_callers(const Image *image, uint64_t function) {
    Callers callers = {0};
    const Segment *segment = sf_image_segment_at(image, function);
    if (!segment || segment->file_size < CALL_LENGTH)
        return callers;
    const uint8_t *bytes = segment->bytes, *end = bytes + segment->file_size - (CALL_LENGTH - 1);
    for (const uint8_t *at = bytes;
         callers.count < MAX_CALLERS && (at = memchr(at, CALL_OPCODE, end - at)); at++) {
        int32_t distance;
        memcpy(&distance, at + 1, sizeof distance);
        uint64_t next = segment->address + (at - bytes) + CALL_LENGTH;
        if (next + distance != function)
            continue;
        callers.count++;
        read_caller(image, next, &callers);
    }
    return callers;
}

static Result integer_result(const Returns *returns, const Tracker *tracker) {
    unsigned width = tracker->image->pointer_size;
    Result result = {returns->integer.size ? returns->integer.size : 4,
                     .is_global = returns->is_global, .into = -1};
    for (int place = 0; place < PLACE_COUNT; place++)
        if (returns->into == tracker->signature->places[place])
            result.into = place;
    if (result.is_global || result.into >= 0)
        result.size = width;
    else if (width == 4 && !returns->lacks_high_half)
        result.size = 8;
    return result;
}

// A value that is set and never read is the result. Otherwise the callers tell, if there are any.
static Result choose_result(const Returns *returns, const Tracker *tracker) {
    bool is_64 = tracker->image->pointer_size == 8;
    if (!is_64 && returns->is_on_x87)
        return (Result){tracker->has_x87_double ? 8 : 4, true, .into = -1};
    Result real = {returns->real.size == 8 ? 8 : 4, true, .into = -1}, none = {.into = -1};
    bool can_be_integer = !returns->integer.is_left_alone;
    Age integer_age = can_be_integer ? returns->integer.age : AGE_READ;
    Age real_age = is_64 ? returns->real.age : AGE_READ;
    bool prefers_real =
        real_age > integer_age || (real_age == integer_age && returns->is_float_latest);
    if (MAX(integer_age, real_age) == AGE_UNREAD)
        return prefers_real ? real : integer_result(returns, tracker);
    Callers callers = read_callers(tracker->image, tracker->signature->address);
    if (is_64 && callers.sizes[1] && returns->changed >> PLACE_XMM & 1)
        return real;
    if (can_be_integer && callers.sizes[0])
        return integer_result(returns, tracker);
    none.is_doubtful = !callers.count && can_be_integer;
    if (callers.count || MAX(integer_age, real_age) == AGE_READ)
        return none;
    return prefers_real ? real : integer_result(returns, tracker);
}

void returns_conclude(const Returns *returns, const Tracker *tracker) {
    Signature *signature = tracker->signature;
    signature->never_returns = !returns->count;
    signature->popped = returns->popped;
    signature->clobbered &= returns->changed; // a compiler that sees the callee relies on that
    if (returns->count)
        signature->result = choose_result(returns, tracker);
}
