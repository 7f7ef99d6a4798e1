// Instructions and addresses as users read them.
#include "slicefuzz/code.h"

#include <inttypes.h>

// The operands as the file has them, before a relocation added the bias.
static void remove_bias(const Image *image, Instruction *instruction) {
    for (unsigned i = 0; i < instruction->decoded.operand_count_visible; i++) {
        ZydisDecodedOperand *operand = &instruction->operands[i];
        uint64_t address = sf_code_operand_address(image, instruction, i);
        if (address && operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            operand->imm.value.u == address)
            operand->imm.value.u -= image->bias;
        else if (address && operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                 (uint64_t)operand->mem.disp.value == address)
            operand->mem.disp.value = (int64_t)(address - image->bias);
    }
}

char *sf_code_format(const Image *image, const Instruction *instruction) {
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE);
    const ZydisFormatterProperty paddings[] = {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                               ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                               ZYDIS_FORMATTER_PROP_IMM_PADDING};
    for (size_t i = 0; i < G_N_ELEMENTS(paddings); i++)
        ZydisFormatterSetProperty(&formatter, paddings[i], ZYDIS_PADDING_DISABLED);
    Instruction shown = *instruction;
    if (image->bias)
        remove_bias(image, &shown);
    char text[256];
    ZyanStatus status = ZydisFormatterFormatInstruction(
        &formatter, &shown.decoded, shown.operands, instruction->decoded.operand_count_visible,
        text, sizeof text, instruction->address - image->bias, NULL);
    return g_strdup(ZYAN_SUCCESS(status) ? text : "(bad)");
}

char *sf_code_symbolize(const Image *image, uint64_t address) {
    const Symbol *function = sf_image_function_at(image, address);
    if (!function || !function->name)
        return g_strdup("");
    g_autofree char *name = g_strescape(function->name, NULL);
    if (address == function->address)
        return g_steal_pointer(&name);
    return g_strdup_printf("%s+0x%" PRIx64, name, address - function->address);
}
