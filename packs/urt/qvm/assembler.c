#include "packs/urt/qvm/assembler.h"

#include <stdlib.h>

enum { STACK_SIZE = 0x20000 };

typedef enum { CODE, DATA, LITERALS, BSS, SEGMENT_COUNT } Segment;

typedef struct {
    Segment segment;
    uint32_t offset;
} Label;

// A value that is filled in once all labels are known.
typedef struct {
    Segment segment;
    uint32_t offset, size;
    const char *value;
} Fixup;

struct QvmAssembler {
    GArray *bytes[SEGMENT_COUNT];
    uint32_t instruction_count;
    GHashTable *labels;
    GArray *fixups;
    GStringChunk *strings;
};

QvmAssembler *qvm_assembler_new(void) {
    QvmAssembler *assembler = g_new0(QvmAssembler, 1);
    for (int segment = 0; segment < SEGMENT_COUNT; segment++)
        assembler->bytes[segment] = g_array_new(false, true, 1);
    assembler->labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    assembler->fixups = g_array_new(false, false, sizeof(Fixup));
    assembler->strings = g_string_chunk_new(4096);
    qvm_assembler_data(assembler, "0"); // Nothing may lie at the null address.
    return assembler;
}

void qvm_assembler_free(QvmAssembler *assembler) {
    for (int segment = 0; segment < SEGMENT_COUNT; segment++)
        g_array_unref(assembler->bytes[segment]);
    g_hash_table_unref(assembler->labels);
    g_array_unref(assembler->fixups);
    g_string_chunk_free(assembler->strings);
    g_free(assembler);
}

static uint32_t padded_size(const QvmAssembler *assembler, Segment segment) {
    return (assembler->bytes[segment]->len + 3) & ~3U;
}

static void define(QvmAssembler *assembler, Segment segment, const char *name) {
    Label label = {segment,
                   segment == CODE ? assembler->instruction_count : assembler->bytes[segment]->len};
    if (!g_hash_table_insert(assembler->labels, g_strndup(name, strcspn(name, ":")),
                             g_memdup2(&label, sizeof label)))
        g_error("the label %s is defined twice", name);
}

static void add_value(QvmAssembler *assembler, Segment segment, uint32_t size, const char *value) {
    GArray *bytes = assembler->bytes[segment];
    Fixup fixup = {segment, bytes->len, size, g_string_chunk_insert(assembler->strings, value)};
    g_array_append_val(assembler->fixups, fixup);
    g_array_set_size(bytes, bytes->len + size);
}

// Returns the size of the operand that must follow.
static uint32_t add_opcode(QvmAssembler *assembler, const char *name) {
    for (uint8_t opcode = 0; opcode < (uint8_t)QVM_OPCODE_COUNT; opcode++) {
        if (strcmp(name, qvm_opcodes[opcode].name) == 0) {
            g_array_append_val(assembler->bytes[CODE], opcode);
            assembler->instruction_count++;
            return qvm_opcodes[opcode].operand_size;
        }
    }
    g_error("%s is not an opcode", name);
}

G_GNUC_PRINTF(3, 0)
static void assemble(QvmAssembler *assembler, Segment segment, const char *format, va_list values) {
    g_autofree char *source = g_strdup_vprintf(format, values);
    uint32_t operand_size = 0;
    char *rest = source;
    for (char *word; (word = strtok_r(rest, " \n", &rest));) {
        if (g_str_has_suffix(word, ":")) {
            define(assembler, segment, word);
        } else if (segment == DATA || operand_size) {
            add_value(assembler, segment, segment == DATA ? 4 : operand_size, word);
            operand_size = 0;
        } else {
            operand_size = add_opcode(assembler, word);
        }
    }
    if (operand_size)
        g_error("an operand is missing at the end of %s", format);
}

void qvm_assembler_code(QvmAssembler *assembler, const char *format, ...) {
    va_list values;
    va_start(values, format);
    assemble(assembler, CODE, format, values);
    va_end(values);
}

void qvm_assembler_data(QvmAssembler *assembler, const char *format, ...) {
    va_list values;
    va_start(values, format);
    assemble(assembler, DATA, format, values);
    va_end(values);
}

void qvm_assembler_literal(QvmAssembler *assembler, const char *label, const char *text) {
    define(assembler, LITERALS, label);
    g_array_append_vals(assembler->bytes[LITERALS], text, strlen(text) + 1);
}

void qvm_assembler_bss(QvmAssembler *assembler, const char *label, uint32_t size) {
    g_array_set_size(assembler->bytes[BSS], padded_size(assembler, BSS));
    define(assembler, BSS, label);
    g_array_set_size(assembler->bytes[BSS], assembler->bytes[BSS]->len + size);
}

int32_t qvm_assembler_value(const QvmAssembler *assembler, const char *value) {
    if (value[0] == '-' || g_ascii_isdigit(value[0]))
        return strtoll(value, NULL, 0);
    size_t length = strcspn(value, "+");
    g_autofree char *name = g_strndup(value, length);
    const Label *label = g_hash_table_lookup(assembler->labels, name);
    if (!label)
        g_error("the label %s is not defined", name);
    uint32_t address = label->offset + strtol(value + length, NULL, 0);
    for (Segment earlier = DATA; earlier < label->segment; earlier++)
        address += padded_size(assembler, earlier);
    return address;
}

GBytes *qvm_assembler_write(const QvmAssembler *assembler, uint32_t magic) {
    uint32_t starts[SEGMENT_COUNT] = {magic == QVM_MAGIC ? offsetof(QvmHeader, jump_table_size)
                                                         : sizeof(QvmHeader)};
    for (Segment segment = CODE; segment < BSS; segment++)
        starts[segment + 1] = starts[segment] + padded_size(assembler, segment);
    QvmHeader header = {magic,
                        assembler->instruction_count,
                        starts[CODE],
                        padded_size(assembler, CODE),
                        starts[DATA],
                        padded_size(assembler, DATA),
                        padded_size(assembler, LITERALS),
                        padded_size(assembler, BSS) + STACK_SIZE};
    char *file = g_malloc0(starts[BSS]);
    memcpy(file, &header, starts[CODE]);
    for (Segment segment = CODE; segment < BSS; segment++)
        if (assembler->bytes[segment]->len)
            memcpy(file + starts[segment], assembler->bytes[segment]->data,
                   assembler->bytes[segment]->len);
    for (unsigned i = 0; i < assembler->fixups->len; i++) {
        const Fixup *fixup = &g_array_index(assembler->fixups, Fixup, i);
        int32_t value = qvm_assembler_value(assembler, fixup->value);
        memcpy(file + starts[fixup->segment] + fixup->offset, &value, fixup->size);
    }
    return g_bytes_new_take(file, starts[BSS]);
}
