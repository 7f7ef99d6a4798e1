// The interpreter always starts at the first instruction. So the engine gets the game's code behind
// a launcher that jumps through a spare entry of its table of places. Once the code is prepared,
// the table is moved past the launcher, and the game's own instruction numbers hold again.
#include "packs/urt/qvm/interpreter.h"

#include "packs/urt/qvm/interpreter_guest.h"

#include <sys/mman.h>

enum {
    LAUNCHER_SIZE = 2,
    ARGUMENTS_READ = 16, // by the later interpreter
    BLOCKS_TO_PREPARE = 100,
    PREPARED_BYTES_PER_BYTE = 4,
};

static void encode(GByteArray *file, QvmInstruction instruction) {
    uint32_t operand = instruction.operand;
    if (qvm_opcode_is_branch(instruction.opcode))
        operand += LAUNCHER_SIZE;
    g_byte_array_append(file, &(uint8_t){instruction.opcode}, 1);
    g_byte_array_append(file, (uint8_t *)&operand, qvm_opcodes[instruction.opcode].operand_size);
}

// The header and the code, which is all that the engine reads to prepare it.
static GByteArray *encode_file(const Qvm *qvm, const GArray *added, uint32_t count) {
    QvmHeader header = {QVM_MAGIC, LAUNCHER_SIZE + count + 1, sizeof header};
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), sizeof header);
    encode(file, (QvmInstruction){QVM_CONST, (int32_t)count});
    encode(file, (QvmInstruction){QVM_JUMP});
    for (int32_t i = 0; i < (int32_t)count; i++)
        encode(file, i < qvm->instruction_count
                         ? qvm->instructions[i]
                         : g_array_index(added, QvmInstruction, i - qvm->instruction_count));
    encode(file, (QvmInstruction){QVM_UNDEF}); // its place is the spare entry
    header.code_size = file->len - sizeof header;
    memcpy(file->data, &header, sizeof header);
    return file;
}

static void add_records(Interpreter *interpreter, const GByteArray *file) {
    Original *original = interpreter->original;
    Records *records = &original->records;
    const Layout *layout = layout_of(original);
    const QvmHeader *header = (const QvmHeader *)file->data;
    size_t places_size = (size_t)header->instruction_count * layout->vm.place_size;
    interpreter->current =
        sf_records_global(records, "current VM", original_site(original, SITE_currentVM),
                          records->pointer_size, READ_ONLY);
    // Each call sets it to 0 again.
    sf_records_global(records, "VM debug level", original_site(original, SITE_vm_debugLevel), 4,
                      WRITABLE);
    interpreter->file = sf_records_add(records, "bytecode", file->len, READ_ONLY);
    record_put(interpreter->file, 0, file->data, file->len);
    interpreter->first_places = sf_records_add(records, "places", places_size, READ_ONLY);
    interpreter->arguments =
        sf_records_add(records, "arguments", sizeof(int32_t[ARGUMENTS_READ]), READ_ONLY);
    record_fill(interpreter->arguments, 0, 0, sizeof(int32_t[ARGUMENTS_READ]));
    interpreter->code = sf_records_add_heap(records, (size_t)file->len * PREPARED_BYTES_PER_BYTE);
    interpreter->places = sf_records_add_heap(records, places_size);
    // A trap's arguments are copied from past the top of the stack.
    interpreter->memory = sf_records_add_heap(records, interpreter->memory_size + PAGE_BYTES);
    Record vm = interpreter->vm = sf_records_add_heap(records, layout->vm.size);
    record_put_pointer(vm, layout->vm.system_call,
                       sf_original_guest_function(original, "guest_game_trap"));
    record_put_word(vm, layout->vm.code_size, header->code_size);
    record_put_pointer(vm, layout->vm.places, interpreter->places.address);
    if (layout->vm.instruction_count)
        record_put_word(vm, layout->vm.instruction_count, header->instruction_count);
    record_put_pointer(vm, layout->vm.memory, interpreter->memory.address);
    record_put_word(vm, layout->vm.memory_mask, interpreter->memory_size - 1);
}

bool interpreter_prepare(Interpreter *interpreter, Original *original, const Qvm *qvm,
                         const GArray *added, GError **error) {
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_Com_Error, SITE_VM_PrepareInterpreter,
                        SITE_VM_CallInterpreted, SITE_Hunk_Alloc, SITE_currentVM,
                        SITE_vm_debugLevel))
        return false;
    uint32_t count = qvm->instruction_count + (added ? added->len : 0);
    if (qvm->memory_size > INTERPRETER_MAX_MEMORY || count > INTERPRETER_MAX_INSTRUCTIONS)
        return sf_error_set(error,
                            "%s is too large to run: the limits are %d MiB of memory and %d "
                            "instructions",
                            qvm->name, INTERPRETER_MAX_MEMORY >> 20, INTERPRETER_MAX_INSTRUCTIONS);
    *interpreter = (Interpreter){original, layout_of(original), qvm, .instruction_count = count,
                                 .memory_size = 1U << g_bit_storage(MAX(qvm->memory_size, 4) - 1)};
    g_autoptr(GByteArray) file = encode_file(qvm, added, count);
    add_records(interpreter, file);
    serve_site_in_guest(original, SITE_Hunk_Alloc, "guest_code_room");
    return true;
}

bool interpreter_start(Interpreter *interpreter, GError **error) {
    Original *original = interpreter->original;
    const Layout *layout = layout_of(original);
    original->parameters[PARAMETER_CODE_ROOM] = interpreter->code.address;
    sf_original_extend_budget(original,
                              (int64_t)(interpreter->instruction_count + 1) * BLOCKS_TO_PREPARE);
    if (!ORIGINAL_CALL(original, original_site(original, SITE_VM_PrepareInterpreter),
                       interpreter->vm.address, interpreter->file.address))
        return sf_error_set(error, "its interpreter could not prepare %s: %s %s",
                            interpreter->qvm->name, sf_outcome_name(original->seen->outcome),
                            original->seen->detail);
    interpreter->places =
        record_at(interpreter->places, (size_t)LAUNCHER_SIZE * layout->vm.place_size);
    record_put_pointer(interpreter->vm, layout->vm.places, interpreter->places.address);
    record_put(interpreter->first_places, 0, interpreter->places.bytes,
               (size_t)(interpreter->instruction_count + 1) * layout->vm.place_size);
    return true;
}

void interpreter_reset(Interpreter *interpreter) {
    // This costs by the pages that the game has touched, of up to 64 MiB.
    if (madvise(interpreter->memory.bytes, interpreter->memory_size + PAGE_BYTES, MADV_REMOVE) != 0)
        g_error("cannot clear the game's memory");
    memcpy(interpreter->memory.bytes, interpreter->qvm->data, interpreter->qvm->data_size);
}

static uint32_t word_of(Record record, size_t offset) {
    uint32_t word;
    memcpy(&word, record.bytes + offset, sizeof word);
    return word;
}

static uint32_t place_of(const Interpreter *interpreter, uint32_t instruction) {
    return word_of(interpreter->first_places,
                   (size_t)instruction * interpreter->layout->vm.place_size);
}

void interpreter_redirect(Interpreter *interpreter, int32_t entry, int32_t target) {
    record_put_word(interpreter->places, (size_t)entry * interpreter->layout->vm.place_size,
                    place_of(interpreter, target));
}

bool interpreter_call(Interpreter *interpreter, int32_t entry,
                      const int32_t arguments[INTERPRETER_ARGUMENTS]) {
    Original *original = interpreter->original;
    interpreter_redirect(interpreter, (int32_t)interpreter->instruction_count, entry);
    record_put(interpreter->arguments, 0, arguments, sizeof(int32_t[INTERPRETER_ARGUMENTS]));
    record_put_word(interpreter->vm, interpreter->layout->vm.stack, interpreter->memory_size);
    record_put_pointer(interpreter->current, 0, interpreter->vm.address);
    return ORIGINAL_CALL(original, original_site(original, SITE_VM_CallInterpreted),
                         interpreter->vm.address, interpreter->arguments.address);
}

uint32_t interpreter_word(const Interpreter *interpreter, uint32_t address) {
    return word_of(interpreter->memory, address & (interpreter->memory_size - 1));
}

uint32_t interpreter_frame(const Interpreter *interpreter) {
    return word_of(interpreter->vm, interpreter->layout->vm.stack) + sizeof(int32_t);
}

int32_t interpreter_call_site(const Interpreter *interpreter, uint32_t frame) {
    uint32_t place = interpreter_word(interpreter, frame);
    uint32_t low = 1, high = interpreter->instruction_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (place_of(interpreter, middle) < place)
            low = middle + 1;
        else
            high = middle;
    }
    return place_of(interpreter, low) == place ? (int32_t)low - 1 : QVM_NONE;
}

void interpreter_answer(Mailbox *mailbox, int32_t result, uint64_t handler) {
    mailbox->values[0] = result;
    mailbox->values[1] = handler;
}
