#include "packs/urt/qvm/qvm.h"

#include "packs/urt/asset/pk3.h"

static bool read_header(Qvm *qvm, GError **error) {
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(qvm->file, &size);
    QvmHeader *header = &qvm->header;
    if (size >= sizeof header->magic)
        memcpy(&header->magic, bytes, sizeof header->magic);
    if (header->magic != QVM_MAGIC && header->magic != QVM_MAGIC_WITH_JUMP_TABLE)
        return sf_error_set(error, "%s: not a QVM: it does not begin with a QVM's magic number",
                            qvm->name);
    size_t header_size =
        header->magic == QVM_MAGIC ? offsetof(QvmHeader, jump_table_size) : sizeof *header;
    if (size < header_size)
        return sf_error_set(error, "%s: the header is cut short", qvm->name);
    memcpy(header, bytes, header_size);

    uint64_t data_size = (uint64_t)header->data_size + header->literal_size;
    if (header->code_offset < header_size ||
        (uint64_t)header->code_offset + header->code_size > size)
        return sf_error_set(error, "%s: the code lies outside the file's contents", qvm->name);
    if (header->data_offset < header_size ||
        header->data_offset + data_size + header->jump_table_size > size)
        return sf_error_set(error, "%s: the data lies outside the file's contents", qvm->name);
    if (data_size + header->bss_size > QVM_MAX_MEMORY)
        return sf_error_set(error, "%s: needs more memory than the limit of %d MiB", qvm->name,
                            QVM_MAX_MEMORY >> 20);
    if (header->instruction_count == 0 || header->instruction_count > header->code_size)
        return sf_error_set(error, "%s: %u bytes of code cannot hold %u instructions", qvm->name,
                            header->code_size, header->instruction_count);
    qvm->instruction_count = header->instruction_count;
    qvm->data = bytes + header->data_offset;
    qvm->data_size = data_size;
    qvm->memory_size = data_size + header->bss_size;
    return true;
}

static bool decode(Qvm *qvm, int32_t index, const uint8_t **next, const uint8_t *end,
                   GError **error) {
    const uint8_t *at = *next;
    if (at < end && *at >= QVM_OPCODE_COUNT)
        return sf_error_set(error, "%s: instruction %d has the unknown opcode %u", qvm->name, index,
                            *at);
    if (at == end || qvm_opcodes[*at].operand_size >= end - at)
        return sf_error_set(error, "%s: the code ends within instruction %d", qvm->name, index);
    QvmInstruction *instruction = &qvm->instructions[index];
    instruction->opcode = *at;
    memcpy(&instruction->operand, at + 1, qvm_opcodes[*at].operand_size);
    *next = at + 1 + qvm_opcodes[*at].operand_size;

    if (index == 0 && instruction->opcode != QVM_ENTER)
        return sf_error_set(error, "%s: the code does not begin with a function", qvm->name);
    instruction->function = instruction->opcode == QVM_ENTER ? index : instruction[-1].function;
    if (qvm_opcode_is_branch(instruction->opcode) &&
        (instruction->operand < 0 || instruction->operand >= qvm->instruction_count))
        return sf_error_set(error, "%s: instruction %d branches to %d, outside the code", qvm->name,
                            index, instruction->operand);
    return true;
}

static bool read_code(Qvm *qvm, GError **error) {
    const uint8_t *bytes = g_bytes_get_data(qvm->file, NULL);
    const uint8_t *next = bytes + qvm->header.code_offset, *end = next + qvm->header.code_size;
    qvm->instructions = g_new0(QvmInstruction, qvm->instruction_count);
    for (int32_t i = 0; i < qvm->instruction_count; i++)
        if (!decode(qvm, i, &next, end, error))
            return false;
    return true;
}

Qvm *qvm_parse(GBytes *file, const char *name, GError **error) {
    g_autoptr(Qvm) qvm = g_new0(Qvm, 1);
    qvm->name = g_strdup(name);
    qvm->file = g_bytes_ref(file);
    if (!read_header(qvm, error) || !read_code(qvm, error))
        return NULL;
    qvm->sha256 = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file);
    return g_steal_pointer(&qvm);
}

Qvm *qvm_open(const char *source, GError **error) {
    static const AssetFormat kind = {".qvm", "vm/qagame.qvm", QVM_MAX_BYTES};
    g_autofree char *name = NULL;
    g_autoptr(GBytes) file = pk3_read(source, &kind, &name, error);
    return file ? qvm_parse(file, name, error) : NULL;
}

void qvm_close(Qvm *qvm) {
    if (!qvm)
        return;
    g_free(qvm->name);
    g_free(qvm->sha256);
    g_bytes_unref(qvm->file);
    g_free(qvm->instructions);
    g_free(qvm->registry);
    g_free(qvm);
}

bool qvm_check_function(const Qvm *qvm, int32_t entry, GError **error) {
    if (entry < 0 || entry >= qvm->instruction_count)
        return sf_error_set(error, "%s: has no instruction %d; the last is %d", qvm->name, entry,
                            qvm->instruction_count - 1);
    int32_t function = qvm->instructions[entry].function;
    return function == entry ||
           sf_error_set(error, "%s: instruction %d begins no function; it lies in function %d",
                        qvm->name, entry, function);
}

bool qvm_read_word(const Qvm *qvm, uint64_t address, uint32_t *word) {
    if (address > qvm->data_size || qvm->data_size - address < sizeof *word)
        return false;
    memcpy(word, qvm->data + address, sizeof *word);
    return true;
}

const char *qvm_read_string(const Qvm *qvm, uint32_t address) {
    if (address == 0 || address >= qvm->data_size)
        return NULL;
    const char *text = (const char *)qvm->data + address;
    return memchr(text, 0, MIN(qvm->data_size - address, QVM_MAX_STRING)) ? text : NULL;
}
