// Where a function ends. Without symbols or unwind entries, that is at the first jump or return
// that none of its branches passes.
#include "emu/code/code_tables.h"
#include "slicefuzz/code.h"

enum { FUNCTION_ALIGNMENT = 16, LONGEST_FRAMELESS_JUMP = 1024 };

typedef struct {
    const Image *image;
    Symbol room;
    uint64_t reach;       // the furthest target of a branch so far
    Instruction previous; // padding aside
    bool has_frame;
    uint64_t case_count; // what the last range check lets through, or 0
    GArray *cases;       // of the last table named
} Scan;

Symbol sf_code_bounds(const Image *image, uint64_t address) {
    const Symbol *function = sf_image_function_at(image, address);
    if (function)
        return *function;
    size_t available = 0;
    if (!sf_image_bytes(image, address, &available) ||
        !(sf_image_segment_at(image, address)->access & ACCESS_EXECUTE))
        return (Symbol){.address = address};
    unsigned next = sf_code_function_index(image, address);
    if (next < image->functions->len)
        available = MIN(available, g_array_index(image->functions, Symbol, next).address - address);
    return (Symbol){.address = address, .size = available};
}

static bool changes_stack_pointer(const Instruction *instruction, ZydisMnemonic mnemonic) {
    const ZydisDecodedOperand *first = &instruction->operands[0];
    return instruction->decoded.mnemonic == mnemonic &&
           first->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (first->reg.value == ZYDIS_REGISTER_ESP || first->reg.value == ZYDIS_REGISTER_RSP);
}

static bool builds_frame(const Instruction *instruction) {
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH ||
           changes_stack_pointer(instruction, ZYDIS_MNEMONIC_SUB);
}

static bool is_tail_call(const Scan *scan, const Step *jump) {
    ZydisMnemonic before = scan->previous.decoded.mnemonic;
    if (!scan->has_frame)
        return jump->target - jump->address > LONGEST_FRAMELESS_JUMP ||
               (jump->target % FUNCTION_ALIGNMENT == 0 && scan->reach <= jump->address);
    // i386 code also adds to the stack pointer after a call, to drop the arguments.
    return before == ZYDIS_MNEMONIC_POP || before == ZYDIS_MNEMONIC_LEAVE ||
           (changes_stack_pointer(&scan->previous, ZYDIS_MNEMONIC_ADD) &&
            (scan->image->pointer_size == 8 || jump->target % FUNCTION_ALIGNMENT == 0));
}

// One function's table is followed by the next one's, so only the range check tells its length.
static void note_switch(Scan *scan, const Step *step, const Instruction *instruction) {
    const ZydisDecodedOperand *compared = &scan->previous.operands[1];
    if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_JNBE &&
        scan->previous.decoded.operand_count_visible == 2 &&
        compared->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        scan->case_count = compared->imm.value.u + 1;
    unsigned earlier = scan->cases->len;
    code_table_of(scan->image, step, &scan->room, scan->cases);
    if (scan->cases->len > earlier)
        g_array_remove_range(scan->cases, 0, earlier);
    if (step->flow != FLOW_JUMP || step->target)
        return;
    for (unsigned i = 0; i < scan->cases->len && (!scan->case_count || i < scan->case_count); i++)
        scan->reach = MAX(scan->reach, g_array_index(scan->cases, uint64_t, i));
    scan->case_count = 0;
}

static uint64_t find_end(Scan *scan) {
    uint64_t address = scan->room.address, end = address;
    Step step;
    Instruction instruction;
    for (; address - scan->room.address < scan->room.size &&
           sf_code_step(scan->image, address, &step) &&
           sf_code_decode(scan->image, address, &instruction);
         address += step.length) {
        if (step.flow == FLOW_PADDING)
            continue;
        // A call that never returns, then padding, then the next function's prologue.
        if (scan->previous.decoded.mnemonic == ZYDIS_MNEMONIC_CALL && address > end &&
            scan->reach < end && builds_frame(&instruction))
            break;
        end = address + step.length;
        if (step.target - scan->room.address < scan->room.size &&
            (step.flow == FLOW_BRANCH || (step.flow == FLOW_JUMP && !is_tail_call(scan, &step))))
            scan->reach = MAX(scan->reach, step.target);
        note_switch(scan, &step, &instruction);
        if ((step.flow == FLOW_JUMP || step.flow == FLOW_STOP) && scan->reach < end)
            break;
        scan->has_frame |= builds_frame(&instruction);
        scan->previous = instruction;
    }
    return end;
}

Symbol sf_code_likely_bounds(const Image *image, uint64_t address) {
    const Symbol *function = sf_image_function_at(image, address);
    if (function && !function->is_unbounded)
        return *function;
    Symbol room = sf_code_bounds(image, address);
    if (room.address != address)
        room = (Symbol){.address = address, .size = room.address + room.size - address};
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    room.size = find_end(&(Scan){image, room, .cases = cases}) - address;
    return room;
}
