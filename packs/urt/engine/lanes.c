// What lies inside a slice is settled by vote, or read from the prologue, which is in no slice. A
// fault in one instruction then changes what the slice does, and not what it is given.
#include "packs/urt/engine/lanes.h"

#include "packs/urt/engine/engine.h"
#include "packs/urt/engine/votes.h"
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

enum { LOOKUP_COUNT = 1 + LANE_COUNT, QUORUM = 2 };

typedef struct {
    const Image *image;
    GArray *steps;
    Lanes *lanes;
} LaneSearch;

static const Step *step_at(const LaneSearch *search, unsigned index) {
    return &g_array_index(search->steps, Step, MIN(index, search->steps->len - 1));
}

// The index of the first step of that kind from `index` on, or the number of steps.
static unsigned next_flow(const LaneSearch *search, unsigned index, Flow flow) {
    while (index < search->steps->len && step_at(search, index)->flow != flow)
        index++;
    return index;
}

static Instruction instruction_at(const LaneSearch *search, uint64_t address) {
    Instruction instruction;
    if (!sf_code_decode(search->image, address, &instruction))
        instruction = (Instruction){.address = address, .decoded.length = 1};
    return instruction;
}

#define FOR_INSTRUCTIONS(name, search, start, end)                                                 \
    for (Instruction name = instruction_at(search, start); (name).address < (end);                 \
         (name) = instruction_at(search, (name).address + (name).decoded.length))

// An operand's register, or its base register, at full width.
static ZydisRegister register_of(const Instruction *instruction, unsigned index) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    ZydisRegister reg = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value
                        : operand->type == ZYDIS_OPERAND_TYPE_MEMORY ? operand->mem.base
                                                                     : ZYDIS_REGISTER_NONE;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
}

static bool is_type(const Instruction *instruction, unsigned index, ZydisOperandType type) {
    return index < instruction->decoded.operand_count_visible &&
           instruction->operands[index].type == type;
}

static bool is_stack_slot(const Instruction *instruction, unsigned index) {
    return is_type(instruction, index, ZYDIS_OPERAND_TYPE_MEMORY) &&
           register_of(instruction, index) == ZYDIS_REGISTER_RSP;
}

static bool moves_stack(const Instruction *instruction) {
    return is_type(instruction, 0, ZYDIS_OPERAND_TYPE_REGISTER) &&
           register_of(instruction, 0) == ZYDIS_REGISTER_RSP &&
           is_type(instruction, 1, ZYDIS_OPERAND_TYPE_IMMEDIATE);
}

static void vote_register(Votes *votes, const Instruction *instruction, unsigned index) {
    ZydisRegister reg = register_of(instruction, index);
    if (ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 && reg != ZYDIS_REGISTER_RSP)
        votes_add(votes, (uint64_t)ZydisRegisterGetId(reg));
}

static bool elect(const Votes *votes, unsigned quorum, uint32_t *result) {
    uint64_t winner = 0;
    bool elected = votes_winner(votes, quorum, &winner);
    *result = (uint32_t)winner;
    return elected;
}

// The branches that skip a candidate, before its hull is asked for, all go to the continuation.
static bool find_lane(const LaneSearch *search, unsigned lane, unsigned call) {
    Votes skips = {0};
    unsigned hull_call = next_flow(search, call + 1, FLOW_CALL);
    for (unsigned i = call; i < hull_call; i++)
        if (step_at(search, i)->flow == FLOW_BRANCH)
            votes_add(&skips, step_at(search, i)->target);
    Lanes *lanes = search->lanes;
    lanes->entries[lane] = step_at(search, call - 1)->address;
    return votes_winner(&skips, QUORUM, &lanes->continuations[lane]) &&
           lanes->continuations[lane] > lanes->entries[lane];
}

static bool find_sites(const LaneSearch *search, const unsigned *lookups) {
    Lanes *lanes = search->lanes;
    unsigned query = next_flow(search, 0, FLOW_CALL);
    if (query >= lookups[0])
        return false;
    lanes->after_query = step_at(search, query + 1)->address;
    lanes->lookup_call = step_at(search, lookups[0])->address;
    lanes->after_lookup = step_at(search, lookups[0] + 1)->address;
    unsigned gate = lookups[0] + 1;
    while (gate < lookups[1] && !step_at(search, gate)->target)
        gate++;
    lanes->count_gate = step_at(search, gate + 1)->address;
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        if (!find_lane(search, lane, lookups[lane + 1]))
            return false;
    FOR_INSTRUCTIONS(at, search, lanes->continuations[1], lanes->entries[2]) {
        if (moves_stack(&at))
            lanes->cleanup = at.address;
    }
    return lanes->cleanup && lanes->count_gate < lanes->entries[0] &&
           lanes->continuations[0] < lanes->entries[1] &&
           lanes->continuations[2] < step_at(search, search->steps->len)->address;
}

// Where the last continuation ends: at its jump to the cleanup.
static uint64_t end_of_lanes(const LaneSearch *search) {
    unsigned start = sf_code_lower_bound(search->steps, search->lanes->continuations[2]);
    return step_at(search, next_flow(search, start, FLOW_JUMP))->address;
}

// The entry goes to the peeled lane, and lanes 1 and 2 go on to lane 0. One of them may be faulty.
static bool has_schedule(const LaneSearch *search) {
    const Lanes *lanes = search->lanes;
    unsigned edges = 0;
    for (unsigned i = 0; i < search->steps->len; i++) {
        const Step *step = step_at(search, i);
        edges += step->address < lanes->entries[0] && step->target == lanes->entries[2];
        edges += step->address > lanes->continuations[1] && step->target == lanes->entries[0];
    }
    return edges >= QUORUM;
}

static bool read_prologue(const LaneSearch *search) {
    Lanes *lanes = search->lanes;
    Votes clip = {0}, base = {0}, count = {0};
    FOR_INSTRUCTIONS(at, search, step_at(search, 0)->address, lanes->after_query) {
        const ZydisDecodedOperand *operands = at.operands;
        if (moves_stack(&at))
            lanes->frame.size = (uint32_t)operands[1].imm.value.u;
        else if (is_stack_slot(&at, 0) && is_type(&at, 1, ZYDIS_OPERAND_TYPE_IMMEDIATE) &&
                 operands[1].imm.value.u == 0)
            votes_add(&count, (uint64_t)operands[0].mem.disp.value);
        else if (is_type(&at, 1, ZYDIS_OPERAND_TYPE_REGISTER) &&
                 register_of(&at, 1) == ZYDIS_REGISTER_RDI)
            vote_register(&clip, &at, 0);
        else if (is_stack_slot(&at, 1) && register_of(&at, 0) != ZYDIS_REGISTER_RSI) {
            vote_register(&base, &at, 0);
            lanes->frame.candidates = (uint32_t)operands[1].mem.disp.value;
        }
    }
    return elect(&clip, 1, &lanes->registers.clip) && elect(&base, 1, &lanes->registers.base) &&
           elect(&count, 1, &lanes->frame.count);
}

// Below the candidates, the lanes read just two slots: the related word and the end pointer.
static bool read_slots(const LaneSearch *search) {
    Lanes *lanes = search->lanes;
    Votes words = {0}, pointers = {0};
    FOR_INSTRUCTIONS(at, search, lanes->entries[0], lanes->continuations[2]) {
        for (unsigned i = 0; i < 2; i++) {
            const ZydisDecodedOperand *slot = &at.operands[i];
            if (is_stack_slot(&at, i) && slot->actions & ZYDIS_OPERAND_ACTION_READ &&
                (uint64_t)slot->mem.disp.value < lanes->frame.candidates)
                votes_add(slot->size == 64 ? &pointers : &words, (uint64_t)slot->mem.disp.value);
        }
    }
    return elect(&words, QUORUM, &lanes->frame.related) &&
           elect(&pointers, QUORUM, &lanes->frame.end_pointer);
}

typedef struct {
    Votes count, counter, pointers[2];
} LoopVotes;

static void read_continuation(const LaneSearch *search, unsigned lane, uint64_t end,
                              LoopVotes *votes) {
    FOR_INSTRUCTIONS(at, search, search->lanes->continuations[lane], end) {
        if (at.decoded.mnemonic == ZYDIS_MNEMONIC_LEA) { // each pointer is made from the other
            vote_register(&votes->pointers[lane == 0], &at, 0);
            vote_register(&votes->pointers[lane != 0], &at, 1);
        } else if (at.decoded.mnemonic == ZYDIS_MNEMONIC_CMP) {
            vote_register(&votes->count, &at, 1);
        } else if (is_type(&at, 1, ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
            vote_register(at.operands[0].size == 64 ? &votes->pointers[0] : &votes->counter, &at,
                          0);
        }
    }
}

static bool read_loop_registers(const LaneSearch *search) {
    Lanes *lanes = search->lanes;
    LoopVotes votes = {0};
    FOR_INSTRUCTIONS(at, search, lanes->after_query, lanes->lookup_call) {
        if (is_stack_slot(&at, 1))
            vote_register(&votes.count, &at, 0);
    }
    Instruction gate = instruction_at(search, lanes->count_gate);
    vote_register(&votes.count, &gate, 0);
    const uint64_t ends[LANE_COUNT] = {lanes->entries[1], lanes->cleanup, end_of_lanes(search)};
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        read_continuation(search, lane, ends[lane], &votes);
    for (unsigned lane = 0; lane < 2; lane++) {
        Instruction load = instruction_at(search, lanes->entries[lane]);
        vote_register(&votes.pointers[lane], &load, 1);
    }
    return elect(&votes.count, QUORUM, &lanes->registers.count) &&
           elect(&votes.counter, QUORUM, &lanes->registers.counter) &&
           elect(&votes.pointers[0], QUORUM, &lanes->registers.pointer) &&
           elect(&votes.pointers[1], QUORUM, &lanes->registers.second_pointer);
}

static bool frame_is_sound(const Lanes *lanes) {
    enum { MAX_FRAME = 0x4000, CANDIDATES_SIZE = 1024 * 4 };
    return lanes->frame.size <= MAX_FRAME && lanes->frame.count < lanes->frame.size &&
           (uint64_t)lanes->frame.candidates + CANDIDATES_SIZE <= lanes->frame.count;
}

bool lanes_find(const Engine *engine, Lanes *lanes, GError **error) {
    if (engine->image->pointer_size != 8)
        return sf_error_set(error, "only 64-bit builds have the three-lane loop");
    if (!ENGINE_REQUIRE(engine, error, SITE_SV_ClipMoveToEntities, SITE_SV_GentityNum))
        return false;
    const Symbol *function =
        sf_image_function_at(engine->image, engine->sites[SITE_SV_ClipMoveToEntities]);
    g_autoptr(GArray) steps =
        sf_code_sweep(engine->image, function->address, function->address + function->size);
    LaneSearch search = {engine->image, steps, lanes};
    unsigned lookups[LOOKUP_COUNT] = {0}, count = 0;
    for (unsigned i = 0; i < steps->len; i++)
        if (step_at(&search, i)->target == engine->sites[SITE_SV_GentityNum] &&
            count++ < LOOKUP_COUNT)
            lookups[count - 1] = i;
    if (count != LOOKUP_COUNT)
        return sf_error_set(
            error,
            "the loop of SV_ClipMoveToEntities is not in three lanes: it has %u calls "
            "to SV_GentityNum, not %d",
            count, LOOKUP_COUNT);
    *lanes = (Lanes){0};
    if (!find_sites(&search, lookups) || !has_schedule(&search))
        return sf_error_set(error, "the lanes of SV_ClipMoveToEntities are in an unknown order");
    if (!read_prologue(&search) || !read_slots(&search) || !read_loop_registers(&search) ||
        !frame_is_sound(lanes))
        return sf_error_set(error, "the lanes of SV_ClipMoveToEntities keep their state in unknown "
                                   "registers or stack slots");
    return true;
}
