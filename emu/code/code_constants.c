// The constants that code compares with, for the fuzzers' dictionaries.
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

static void add_constant(GArray *constants, uint64_t value) {
    uint32_t word = (uint32_t)value;
    for (unsigned i = 0; i < constants->len; i++)
        if (g_array_index(constants, uint32_t, i) == word)
            return;
    g_array_append_val(constants, word);
}

static void add_read_only_words(const Image *image, uint64_t address, unsigned size,
                                GArray *constants) {
    if (sf_image_segment_at(image, address)->access & ACCESS_WRITE)
        return;
    uint64_t word = 0;
    for (unsigned offset = 0; offset + 4 <= size; offset += 4)
        if (sf_code_read(image, address + offset, 4, &word))
            add_constant(constants, word);
}

static bool is_stack(ZydisRegister reg) {
    return reg == ZYDIS_REGISTER_RSP || reg == ZYDIS_REGISTER_ESP;
}

static void add_operand(const Image *image, const Instruction *instruction, unsigned index,
                        GArray *constants) {
    const ZydisDecodedOperand *operand = &instruction->operands[index];
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    bool is_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
    uint64_t address = sf_code_operand_address(image, instruction, index);
    if (address) {
        if (is_memory && mnemonic != ZYDIS_MNEMONIC_LEA)
            add_read_only_words(image, address, operand->size / 8, constants);
        return;
    }
    uint64_t value = 0;
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && !operand->imm.is_relative)
        value = operand->imm.value.u;
    else if (is_memory && mnemonic == ZYDIS_MNEMONIC_LEA && !is_stack(operand->mem.base))
        value = (uint64_t)operand->mem.disp.value;
    else
        return;
    add_constant(constants, value);
    if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_LEA)
        add_constant(constants, -value);
}

void sf_code_constants(const Image *image, const GArray *instructions, GArray *constants) {
    for (unsigned i = 0; i < instructions->len; i++) {
        Instruction instruction;
        if (!sf_code_decode(image, g_array_index(instructions, uint64_t, i), &instruction))
            continue;
        const ZydisDecodedOperand *first = &instruction.operands[0];
        if (first->type == ZYDIS_OPERAND_TYPE_REGISTER && is_stack(first->reg.value))
            continue;
        for (unsigned operand = 0; operand < instruction.decoded.operand_count_visible; operand++)
            add_operand(image, &instruction, operand, constants);
    }
}

// Returns whether there is one.
static bool add_text(const Image *image, uint64_t address, GPtrArray *texts) {
    size_t available = 0, length = 0;
    const char *text = (const char *)sf_image_bytes(image, address, &available);
    while (text && length < available &&
           (g_ascii_isprint(text[length]) || g_ascii_isspace(text[length])))
        length++;
    bool is_text = length && length < available && !text[length];
    if (is_text)
        g_ptr_array_add(texts, (void *)text);
    return is_text;
}

// The rows of a table may hold numbers too, so a few words without a text do not end it.
static void add_table(const Image *image, uint64_t address, GPtrArray *texts) {
    enum { MOST_WORDS = 256, LONGEST_GAP = 3 };
    uint64_t pointer;
    for (unsigned i = 0, gap = 0; i < MOST_WORDS && gap <= LONGEST_GAP &&
                                  sf_code_read(image, address + (uint64_t)i * image->pointer_size,
                                               image->pointer_size, &pointer);
         i++)
        gap = add_text(image, pointer, texts) ? 0 : gap + 1;
}

void sf_code_texts(const Image *image, const GArray *instructions, GPtrArray *texts) {
    for (unsigned i = 0; i < instructions->len; i++) {
        Instruction instruction;
        if (!sf_code_decode(image, g_array_index(instructions, uint64_t, i), &instruction) ||
            instruction.decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            continue;
        for (unsigned index = 0; index < instruction.decoded.operand_count_visible; index++) {
            uint64_t address = sf_code_operand_address(image, &instruction, index);
            bool is_load = instruction.operands[index].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                           instruction.decoded.mnemonic != ZYDIS_MNEMONIC_LEA;
            if (address && (is_load || !add_text(image, address, texts)))
                add_table(image, address, texts);
        }
    }
}
