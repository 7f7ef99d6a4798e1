#include "emu/machine/edges.h"

#include "slicefuzz/code.h"

#include <stdlib.h>

static bool is_table_jump(const Instruction *instruction) {
    const ZydisDecodedOperand *target = &instruction->operands[0];
    return instruction->decoded.mnemonic == ZYDIS_MNEMONIC_JMP &&
           target->type == ZYDIS_OPERAND_TYPE_MEMORY && target->mem.index != ZYDIS_REGISTER_NONE;
}

static GArray *find_branches(const Image *image, const GArray *instructions) {
    GArray *branches = g_array_new(false, false, sizeof(Branch));
    for (unsigned i = 0; i < instructions->len; i++) {
        Instruction instruction;
        if (!sf_code_decode(image, g_array_index(instructions, uint64_t, i), &instruction) ||
            instruction.decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE)
            continue;
        Branch branch = {instruction.address, instruction.address + instruction.decoded.length,
                         instruction.decoded.meta.category == ZYDIS_CATEGORY_COND_BR,
                         is_table_jump(&instruction)};
        g_array_append_val(branches, branch);
    }
    return branches;
}

void edges_init(Edges *edges, const Image *image, const GArray *instructions) {
    edges->instructions = instructions;
    edges->branches = edges->branches ? edges->branches : find_branches(image, instructions);
    edges->size = (EDGES_UNCOUNTED + 2UL * edges->branches->len + 63) / 64 * 64;
    edges->counters = g_aligned_alloc0(1, edges->size, 64);
}

void edges_free(Edges *edges) {
    g_clear_pointer(&edges->branches, g_array_unref);
    g_clear_pointer(&edges->counters, g_aligned_free);
}

static int compare_end(const void *key, const void *branch) {
    uint64_t wanted = *(const uint64_t *)key, end = ((const Branch *)branch)->end;
    return (wanted > end) - (wanted < end);
}

uint32_t edges_of_block(const Edges *edges, uint64_t end) {
    const Branch *first = (const Branch *)edges->branches->data;
    const Branch *branch =
        first ? bsearch(&end, first, edges->branches->len, sizeof *first, compare_end) : NULL;
    return branch ? EDGES_UNCOUNTED + 2 * (branch - first) : 0;
}

bool edges_is_wild_jump(const Edges *edges, uint32_t counter, uint64_t target) {
    if (counter < EDGES_UNCOUNTED ||
        !g_array_index(edges->branches, Branch, (counter - EDGES_UNCOUNTED) / 2).through_table)
        return false;
    for (unsigned i = 0; i < edges->instructions->len; i++)
        if (g_array_index(edges->instructions, uint64_t, i) == target)
            return false;
    return true;
}
