#include "packs/urt/qvm/sample.h"

static const QvmSampleRow sample_rows[] = {
    {"auth_verbosity", "1", 1},
    {"gamename", "sample", 68, .has_no_mirror = true},
    {"auth_groups", "", 1},
    {"g_gravity", "800.5", 0},
};
const QvmSampleTable qvm_sample_table = {sample_rows, G_N_ELEMENTS(sample_rows), 28};

// In both loops, LOCAL 24 is the row pointer and LOCAL 28 the index.
typedef struct {
    QvmAssembler *assembler;
    const char *prefix;
    const QvmSampleTable *table;
} Writer;

static uint32_t offset_of(const QvmSampleTable *table, QvmCvarField field) {
    bool is_given = table->offsets[QVM_CVAR_MIRROR] || table->offsets[QVM_CVAR_NAME];
    return is_given ? table->offsets[field] : field * 4;
}

static void add_row(const Writer *writer, uint32_t index) {
    const QvmSampleRow *row = &writer->table->rows[index];
    g_autofree char *mirror =
        g_strdup_printf("%smirror%u", writer->prefix, index - row->shares_mirror);
    g_autofree char *name = g_strdup_printf("%sname%u", writer->prefix, index);
    g_autofree char *default_value = g_strdup_printf("%sdefault%u", writer->prefix, index);
    g_autofree char *flags = g_strdup_printf("%u", row->flags);
    if (!row->has_no_mirror && !row->shares_mirror)
        qvm_assembler_bss(writer->assembler, mirror, QVM_MIRROR_SIZE);
    qvm_assembler_literal(writer->assembler, name, row->name);
    qvm_assembler_literal(writer->assembler, default_value, row->default_value);
    const char *values[] = {row->has_no_mirror ? "0" : mirror, name, default_value, flags};
    for (uint32_t offset = 0; offset < writer->table->stride; offset += 4) {
        const char *value = "0";
        for (QvmCvarField field = 0; field < QVM_CVAR_FIELD_COUNT; field++)
            if (offset_of(writer->table, field) == offset)
                value = values[field];
        qvm_assembler_data(writer->assembler, "%s", value);
    }
}

static void load_field(const Writer *writer, QvmCvarField field) {
    uint32_t offset = offset_of(writer->table, field), stride = writer->table->stride;
    QvmAssembler *assembler = writer->assembler;
    if (!writer->table->is_indexed)
        qvm_assembler_code(assembler, "LOCAL 24 LOAD4");
    else if (stride & (stride - 1))
        qvm_assembler_code(assembler, "CONST %u LOCAL 28 LOAD4 MULI", stride);
    else
        qvm_assembler_code(assembler, "LOCAL 28 LOAD4 CONST %d LSH", g_bit_nth_lsf(stride, -1));
    if (writer->table->is_indexed)
        qvm_assembler_code(assembler, "CONST %stable+%u ADD", writer->prefix, offset);
    else if (offset)
        qvm_assembler_code(assembler, "CONST %u ADD", offset);
    qvm_assembler_code(assembler, "LOAD4");
}

static void begin_loop(const Writer *writer, const char *function) {
    qvm_assembler_code(writer->assembler, "%s: ENTER 32 LOCAL 28 CONST 0 STORE4", function);
    if (!writer->table->is_indexed)
        qvm_assembler_code(writer->assembler, "LOCAL 24 CONST %stable STORE4", writer->prefix);
    qvm_assembler_code(writer->assembler, "CONST %s_test JUMP %s_top:", function, function);
}

static void end_loop(const Writer *writer, const char *function) {
    qvm_assembler_code(writer->assembler, "%s_next: LOCAL 28 LOCAL 28 LOAD4 CONST 1 ADD STORE4",
                       function);
    if (writer->table->is_indexed)
        qvm_assembler_code(writer->assembler, "%s_test: LOCAL 28 LOAD4 CONST %u LTU %s_top",
                           function, writer->table->row_count, function);
    else
        qvm_assembler_code(writer->assembler,
                           "LOCAL 24 LOCAL 24 LOAD4 CONST %u ADD STORE4 "
                           "%s_test: LOCAL 28 LOAD4 CONST %scount LOAD4 LTI %s_top",
                           writer->table->stride, function, writer->prefix, function);
    qvm_assembler_code(writer->assembler, "PUSH LEAVE 32");
}

static void add_registration(const Writer *writer) {
    g_autofree char *function = g_strconcat(writer->prefix, "register", NULL);
    begin_loop(writer, function);
    for (QvmCvarField field = 0; field < QVM_CVAR_FIELD_COUNT; field++) {
        load_field(writer, field);
        qvm_assembler_code(writer->assembler, "ARG %d", 8 + 4 * field);
    }
    qvm_assembler_code(writer->assembler, "CONST -4 CALL POP");
    end_loop(writer, function);
}

static void add_update(const Writer *writer) {
    g_autofree char *function = g_strconcat(writer->prefix, "update", NULL);
    begin_loop(writer, function);
    load_field(writer, QVM_CVAR_MIRROR);
    qvm_assembler_code(writer->assembler, "CONST 0 EQ %s_next", function);
    load_field(writer, QVM_CVAR_MIRROR);
    qvm_assembler_code(writer->assembler, "ARG 8 CONST -5 CALL POP");
    end_loop(writer, function);
}

void qvm_assembler_cvars(QvmAssembler *assembler, const char *prefix, const QvmSampleTable *table) {
    Writer writer = {assembler, prefix, table};
    qvm_assembler_data(assembler, "%stable:", prefix);
    for (uint32_t i = 0; i < table->row_count; i++)
        add_row(&writer, i);
    qvm_assembler_data(assembler, "%scount: %u", prefix, table->row_count);
    add_registration(&writer);
    add_update(&writer);
}

static const char main_source[] =
    "main: ENTER 8 "
    "  LOCAL 16 LOAD4 CONST 0 NE main_frame CONST register CALL POP "
    "main_frame: LOCAL 16 LOAD4 CONST 8 NE main_command CONST update CALL POP "
    "main_command: LOCAL 16 LOAD4 CONST 9 NE main_end "
    "  CONST query CALL POP CONST respond CALL POP CONST begin CALL POP "
    "main_end: CONST 0 LEAVE 8 PUSH LEAVE 8";

static const char announcer_source[] =
    "announce: ENTER 12 "
    "  LOCAL 20 LOAD4 CONST 2 NE announce_print "
    "  CONST detail_text ARG 8 CONST -1 CALL POP CONST announce_end JUMP "
    "announce_print: CONST mirror0+12 LOAD4 CONST 1 NE announce_chat "
    "  CONST print_text ARG 8 CONST -1 CALL POP CONST announce_end JUMP "
    "announce_chat: CONST mirror0+12 LOAD4 CONST 2 NE announce_end "
    "  CONST chat_text ARG 8 CONST -1 CALL POP "
    "announce_end: PUSH LEAVE 12 "

    "query: ENTER 12 CONST gate LOAD4 CONST 0 LEI query_end "
    "  CONST 2 ARG 8 CONST announce query_call: CALL POP "
    "query_end: PUSH LEAVE 12 "

    "respond: ENTER 12 CONST mirror0+12 LOAD4 CONST 0 LEI respond_end "
    "  CONST 0 ARG 8 CONST announce respond_call: CALL POP "
    "respond_end: PUSH LEAVE 12 "

    "begin: ENTER 12 CONST 1 ARG 8 CONST announce begin_call: CALL POP PUSH LEAVE 12";

QvmAssembler *qvm_sample_game(const QvmSampleTable *table) {
    QvmAssembler *assembler = qvm_assembler_new();
    qvm_assembler_code(assembler, "%s", main_source);
    qvm_assembler_cvars(assembler, "", table);
    qvm_assembler_code(assembler, "%s", announcer_source);
    qvm_assembler_literal(assembler, "detail_text", "detail\n");
    qvm_assembler_literal(assembler, "print_text", "print\n");
    qvm_assembler_literal(assembler, "chat_text", "chat\n");
    qvm_assembler_bss(assembler, "gate", 4);
    return assembler;
}

static Qvm *assemble(const QvmSampleTable *table) {
    g_autoptr(QvmAssembler) assembler = qvm_sample_game(table);
    g_autoptr(GBytes) file = qvm_assembler_write(assembler, QVM_MAGIC);
    return qvm_parse(file, "the sample game", NULL);
}

Qvm *qvm_sample(void) {
    static Qvm *sample;
    return sample = sample ? sample : assemble(&qvm_sample_table);
}

// As in real games, a few rows name a cvar again, share a mirror, or have a long default.
static QvmSampleRow long_sample_row(uint32_t index, GStringChunk *texts) {
    static const uint32_t flags[] = {0, 1, 4, 0x20, 0x40, 0x200, 0x25};
    if (index < G_N_ELEMENTS(sample_rows))
        return sample_rows[index];
    bool is_again = index % 50 == 20;
    g_autofree char *name = g_strdup_printf(
        is_again && index > 100 ? "G_Setting_%u" : "g_setting_%u", index - (is_again ? 8 : 0));
    g_autofree char *value =
        g_strdup_printf("%*u", index % 100 == 30 ? QVM_MIRROR_SIZE - 17 : 0, index);
    return (QvmSampleRow){g_string_chunk_insert(texts, name),
                          index % 11 ? g_string_chunk_insert(texts, value) : "",
                          flags[index % G_N_ELEMENTS(flags)], index % 16 == 9, index % 64 == 14};
}

Qvm *qvm_long_sample(void) {
    static Qvm *sample;
    if (sample)
        return sample;
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    QvmSampleRow rows[QVM_LONG_SAMPLE_ROWS];
    for (uint32_t i = 0; i < QVM_LONG_SAMPLE_ROWS; i++)
        rows[i] = long_sample_row(i, texts);
    return sample =
               assemble(&(QvmSampleTable){rows, QVM_LONG_SAMPLE_ROWS, qvm_sample_table.stride});
}
