#include "emu/code/code_dataflow.h"

#include "slicefuzz/code_step.h"

// The rest of a longer function is not followed. The engine's longest has half as much.
enum { MAX_FUNCTION_SIZE = 64 << 10 };

typedef struct Block Block;

struct Block {
    unsigned first, end; // of its instructions
    bool is_target;      // of a direct jump
    bool is_case;        // nothing jumps directly or falls into it
    bool is_stale;
    Values *values;      // at its start; NULL until a path reaches it
    const Block *source; // the only block that has led here so far, or NULL
    // Some paths may not exist. They count only for a block that no other path reaches.
    Values *doubtful_values;
    const Block *doubtful_source;
};

typedef struct {
    const Image *image;
    Symbol function;
    GArray *instructions;
    Block *blocks; // by first instruction; `end` is 0 where none starts
    Block cases;   // leads from every indirect jump to every case
} Dataflow;

static const Instruction *instruction_at(const Dataflow *flow, unsigned index) {
    return &g_array_index(flow->instructions, Instruction, index);
}

static GArray *decode_function(const Image *image, const Symbol *function) {
    GArray *instructions = g_array_sized_new(FALSE, FALSE, sizeof(Instruction), function->size / 4);
    for (uint64_t address = function->address; address - function->address < function->size;) {
        Instruction instruction;
        bool decoded = sf_code_decode(image, address, &instruction);
        if (decoded && sf_code_flow(&instruction.decoded) != FLOW_PADDING)
            g_array_append_val(instructions, instruction);
        address += decoded ? instruction.decoded.length : 1;
    }
    return instructions;
}

static Block *target_of(const Dataflow *flow, const Instruction *instruction) {
    uint64_t target = sf_code_branch_target(instruction);
    if (sf_code_flow(&instruction->decoded) == FLOW_CALL ||
        target - flow->function.address >= flow->function.size)
        return NULL;
    unsigned index = sf_code_lower_bound(flow->instructions, target);
    return index < flow->instructions->len ? &flow->blocks[index] : NULL;
}

static bool falls_through(Flow kind) {
    return kind != FLOW_JUMP && kind != FLOW_STOP;
}

static void divide_into_blocks(Dataflow *flow) {
    unsigned count = flow->instructions->len;
    g_assert(flow->blocks);
    for (unsigned i = 0; i < count; i++) {
        Block *target = target_of(flow, instruction_at(flow, i));
        if (target)
            target->is_target = true;
    }
    for (unsigned i = 0, first = 0; i < count; i++) {
        Flow kind = sf_code_flow(&instruction_at(flow, i)->decoded);
        Block *next = &flow->blocks[i + 1];
        if (i + 1 < count && !next->is_target && (kind == FLOW_NEXT || kind == FLOW_CALL))
            continue;
        flow->blocks[first].first = first;
        flow->blocks[first].end = i + 1;
        next->is_case = !next->is_target && !falls_through(kind);
        first = i + 1;
    }
}

static void set_values(Values **place, const Values *values) {
    if (!*place)
        *place = g_new(Values, 1);
    memcpy(*place, values, offsetof(Values, slots) + values->slot_count * sizeof(Slot));
}

static void lead(Dataflow *flow, const Block *from, Block *to, const Values *values,
                 bool is_doubtful) {
    if (is_doubtful && !(to->values && to->doubtful_source == from)) {
        if (!to->values) {
            set_values(&to->doubtful_values, values);
            to->doubtful_source = from;
        }
    } else if (!to->values || (to->source == from && to != &flow->cases)) {
        set_values(&to->values, values);
        to->source = from;
        to->is_stale = true;
    } else {
        to->source = NULL;
        uint64_t address = to == &flow->cases ? 1 : instruction_at(flow, to->first)->address;
        to->is_stale |= values_merge(to->values, values, address);
    }
}

// A call may never return, and an indirect jump from an empty frame may be a tail call.
static void run_block(Dataflow *flow, Block *block) {
    Values values = *block->values;
    Effect effect;
    block->is_stale = false;
    for (unsigned i = block->first; i < block->end; i++)
        values_step(&values, flow->image, instruction_at(flow, i), &effect);
    const Instruction *last = instruction_at(flow, block->end - 1);
    Flow kind = sf_code_flow(&last->decoded);
    Block *target = target_of(flow, last);
    if (target)
        lead(flow, block, target, &values, false);
    if (kind == FLOW_JUMP && !sf_code_branch_target(last))
        lead(flow, block, &flow->cases, &values, values_have_no_frame(&values));
    if (falls_through(kind) && block->end < flow->instructions->len)
        lead(flow, block, &flow->blocks[block->end], &values, kind == FLOW_CALL);
}

static bool run_stale_blocks(Dataflow *flow) {
    bool has_cases = flow->cases.is_stale, ran = has_cases;
    flow->cases.is_stale = false;
    for (unsigned i = 0; i < flow->instructions->len; i = flow->blocks[i].end) {
        Block *block = &flow->blocks[i];
        if (has_cases && block->is_case)
            lead(flow, &flow->cases, block, flow->cases.values, false);
        ran |= block->is_stale;
        if (block->is_stale)
            run_block(flow, block);
    }
    return ran;
}

static bool take_doubtful_path(Dataflow *flow, Block *block) {
    if (block->values || !block->doubtful_values)
        return false;
    lead(flow, block->doubtful_source, block, block->doubtful_values, false);
    return true;
}

static bool take_first_doubtful_path(Dataflow *flow) {
    for (unsigned i = 0; i < flow->instructions->len; i = flow->blocks[i].end)
        if (take_doubtful_path(flow, &flow->blocks[i]))
            return true;
    return take_doubtful_path(flow, &flow->cases);
}

static void clear_block(Block *block) {
    g_free(block->values);
    g_free(block->doubtful_values);
}

void code_dataflow(const Image *image, const Symbol *function, EffectVisitor visit, void *context) {
    Symbol followed = {.address = function->address,
                       .size = MIN(function->size, MAX_FUNCTION_SIZE)};
    g_autoptr(GArray) instructions = decode_function(image, &followed);
    if (instructions->len == 0)
        return;
    g_autofree Block *blocks = g_new0(Block, instructions->len + 1);
    Dataflow flow = {image, followed, instructions, blocks};
    divide_into_blocks(&flow);
    Values values;
    values_at_entry(&values);
    lead(&flow, NULL, blocks, &values, false);
    while (run_stale_blocks(&flow) || take_first_doubtful_path(&flow))
        continue;
    // A block that no path reaches goes on from the one before it.
    for (unsigned i = 0; i < instructions->len; i++) {
        if (blocks[i].values)
            values = *blocks[i].values;
        Effect effect;
        values_step(&values, image, instruction_at(&flow, i), &effect);
        visit(&effect, context);
        clear_block(&blocks[i]);
    }
    clear_block(&flow.cases);
}
