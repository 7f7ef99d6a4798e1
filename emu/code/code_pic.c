#include "emu/code/code_pic.h"

#include "emu/code/code_dataflow.h"
#include "slicefuzz/code_step.h"

typedef struct {
    const Image *image;
    GArray *bases;
} Collector;

static bool is_address(const Image *image, Value value) {
    return value.scale == 0 && sf_image_segment_at(image, value.offset);
}

static void collect(const Effect *effect, void *context) {
    const Collector *collector = context;
    const Image *image = collector->image;
    const Instruction *instruction = effect->instruction;
    PicBase base = {instruction->address};
    if (effect->memory && (is_address(image, effect->base) || is_address(image, effect->index))) {
        base.base = is_address(image, effect->base) ? effect->base.offset : effect->index.offset;
        base.is_indexed = effect->memory->mem.base && effect->memory->mem.index;
    } else if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
               instruction->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
               is_address(image, effect->operands[0])) {
        base.base = effect->operands[0].offset;
        base.is_for_immediate = true;
    }
    if (base.base)
        g_array_append_val(collector->bases, base);
}

const PicBase *code_pic_base(const Image *image, uint64_t instruction) {
    const Symbol *function = image->got ? sf_image_function_at(image, instruction) : NULL;
    if (!function)
        return NULL;
    GArray *bases = g_hash_table_lookup(image->pic_bases, GSIZE_TO_POINTER(function->address));
    if (!bases) {
        bases = g_array_new(FALSE, FALSE, sizeof(PicBase));
        code_dataflow(image, function, collect, &(Collector){image, bases});
        g_hash_table_insert(image->pic_bases, GSIZE_TO_POINTER(function->address), bases);
    }
    unsigned index = 0;
    return g_array_binary_search(bases, &instruction, sf_code_compare_addresses, &index)
               ? &g_array_index(bases, PicBase, index)
               : NULL;
}
