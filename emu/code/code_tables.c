// Jump tables.
#include "emu/code/code_tables.h"

#include "slicefuzz/code.h"

// Real switches have a few hundred cases at most.
enum { MAX_TABLE_ENTRIES = 4096 };

// Entries are relative to `base`, unless that is 0.
static unsigned read_table(const Image *image, uint64_t table, uint64_t base,
                           const Symbol *function, GArray *targets) {
    unsigned size = base ? 4 : image->pointer_size, count = 0;
    uint64_t entry = 0;
    for (; count < MAX_TABLE_ENTRIES && sf_code_read(image, table + count * size, size, &entry);
         count++) {
        uint64_t target = base ? base + (uint64_t)(int32_t)entry : entry;
        if (target - function->address >= function->size || target == function->address)
            break;
        g_array_append_val(targets, target);
    }
    return count;
}

void sf_code_table(const Image *image, uint64_t table, const Symbol *function, GArray *targets) {
    if (!read_table(image, table, 0, function, targets))
        read_table(image, table, image->got ? image->got : table, function, targets);
}

// Microsoft's x86-64 compiler gives a table's place, and its entries, relative to the image's base.
static void read_based_table(const Image *image, const Step *step, const Symbol *function,
                             GArray *targets) {
    Instruction load;
    if (!sf_code_decode(image, step->address, &load) || load.decoded.mnemonic != ZYDIS_MNEMONIC_MOV)
        return;
    const ZydisDecodedOperand *source = &load.operands[1];
    if (source->type == ZYDIS_OPERAND_TYPE_MEMORY && source->mem.base && source->mem.scale == 4)
        read_table(image, image->base + (uint64_t)source->mem.disp.value, image->base, function,
                   targets);
}

void code_table_of(const Image *image, const Step *step, const Symbol *function, GArray *targets) {
    uint64_t table = step->memory ? step->memory : step->immediate;
    if (table && !step->direct)
        sf_code_table(image, table, function, targets);
    else if (!table && image->format == IMAGE_PE && image->pointer_size == 8)
        read_based_table(image, step, function, targets);
}
