#include "packs/urt/qvm/listing.h"

#include "packs/urt/qvm/arithmetic.h"
#include "packs/urt/qvm/flow.h"

#include <math.h>

enum { LONGEST_TEXT_SHOWN = 40 };

const char *qvm_literal_at(const Qvm *qvm, uint32_t address) {
    uint32_t first = qvm->header.data_size;
    const char *text = address >= first ? qvm_read_string(qvm, address) : NULL;
    return text && (address == first || !text[-1]) ? text : NULL;
}

static char *remark_on_constant(const Qvm *qvm, int32_t at, int32_t value) {
    if (qvm_names_code(qvm, at))
        return value < 0 ? g_strdup_printf("trap %d", QVM_TRAP_TARGET(value)) : NULL;
    const char *literal = qvm_literal_at(qvm, value);
    if (literal) {
        g_autofree char *start = g_strndup(literal, LONGEST_TEXT_SHOWN);
        g_autofree char *escaped = g_strescape(start, NULL);
        return g_strdup_printf("\"%s\"%s", escaped, literal[strlen(start)] ? "..." : "");
    }
    float real = fabsf(float_of(value));
    return real > 1e-9F && real < 1e9F ? g_strdup_printf("%.9g", float_of(value)) : NULL;
}

char *qvm_format(const Qvm *qvm, int32_t at, QvmInstruction instruction) {
    const QvmOpcodeFacts *facts = &qvm_opcodes[instruction.opcode];
    if (!facts->operand_size)
        return g_strdup(facts->name);
    g_autofree char *remark =
        instruction.opcode == QVM_CONST ? remark_on_constant(qvm, at, instruction.operand) : NULL;
    return g_strdup_printf("%s %d%s%s", facts->name, instruction.operand, remark ? " ; " : "",
                           remark ? remark : "");
}

void qvm_add_constants(const Qvm *qvm, const GArray *instructions, GArray *constants,
                       MutatorTexts *texts) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < constants->len; i++)
        g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(constants, uint32_t, i)));
    for (unsigned i = 0; i < instructions->len; i++) {
        int32_t at = (int32_t)g_array_index(instructions, uint64_t, i);
        uint32_t value = qvm->instructions[at].operand;
        if (qvm->instructions[at].opcode != QVM_CONST || qvm_names_code(qvm, at) ||
            !g_hash_table_add(seen, GUINT_TO_POINTER(value)))
            continue;
        // A number may lie among the literals by chance, so it counts as both.
        const char *literal = qvm_literal_at(qvm, value);
        if (literal)
            sf_mutator_texts_add(texts, literal);
        g_array_append_val(constants, value);
    }
}
