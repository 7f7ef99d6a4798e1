// The engine gets a file of its own: a launcher, since its interpreter always starts at the first
// instruction, and then the functions that can run. Calls and jumps go through a table of places,
// which is filled in by the game's own instruction numbers once the engine has prepared the code.
#include "packs/urt/qvm/interpreter.h"

#include "packs/urt/qvm/interpreter_guest.h"

enum {
    ARGUMENTS_READ = 16, // by the later interpreter
    BLOCKS_TO_PREPARE = 100,
    PREPARED_BYTES_PER_BYTE = 4,
    ROOM_FOR_A_MUTANT = 16, // in bytes or instructions
};

// Where the launcher's parts begin.
enum { FRAME_FINDER = 2, STUB = 4, AFTER_STUB_CALL = 7 };

// A branch's operand is one of the game's numbers, until encode() has the file's.
static void add(GArray *code, QvmOpcode opcode, int32_t operand) {
    g_array_append_vals(code, &(QvmInstruction){opcode, operand}, 1);
}

static void add_launcher(GArray *code, int32_t spare) {
    const QvmInstruction launcher[] = {{QVM_CONST, spare},
                                       {QVM_JUMP},
                                       [FRAME_FINDER] = {QVM_LOCAL, 0},
                                       {QVM_LEAVE, 0},
                                       [STUB] = {QVM_ENTER, STUB_FRAME},
                                       {QVM_CONST, QVM_TRAP_TARGET(STUB_TRAP)},
                                       {QVM_CALL},
                                       [AFTER_STUB_CALL] = {QVM_LEAVE, STUB_FRAME}};
    g_array_append_vals(code, launcher, G_N_ELEMENTS(launcher));
}

static void add_load(GArray *code, int slot) {
    add(code, QVM_LOCAL, 4 * slot);
    add(code, QVM_LOAD4, 0);
}

// Goes to `target` if the bits of a stored float, without its sign, are at least `least`.
static void add_magnitude_test(GArray *code, int slot, int32_t least, int32_t target) {
    add_load(code, slot);
    add(code, QVM_CONST, INT32_MAX);
    add(code, QVM_BAND, 0);
    add(code, QVM_CONST, least);
    add(code, QVM_GEI, target);
}

// The interpreter's own comparison decides, unless an operand is NaN.
static void add_float_branch(GArray *code, const Interpreter *interpreter, int32_t at) {
    enum { FIRST_NAN = 0x7f800001 };
    const QvmInstruction *branch = &interpreter->program->code[at];
    bool is_taken = compiler_branches_on_nan(interpreter->compiler, branch->opcode);
    int stored = interpreter_stored_operands(branch);
    for (int i = stored; i--;)
        add(code, QVM_ARG, 4 * i);
    for (int i = 0; i < stored; i++)
        add_magnitude_test(code, i, FIRST_NAN, is_taken ? branch->operand : at + 1);
    for (int i = 0; i < stored; i++)
        add_load(code, i);
    if (stored == 1)
        add(code, QVM_CONST, branch[-1].operand);
    add(code, branch->opcode, branch->operand);
}

// Likewise its own conversion, unless the float does not fit.
static void add_conversion(GArray *code, int32_t at) {
    add(code, QVM_ARG, 0);
    add(code, QVM_CONST, INT32_MIN);
    add_magnitude_test(code, 0, FLOAT_PAST_INTEGERS, at + 1);
    add(code, QVM_POP, 0);
    add_load(code, 0);
    add(code, QVM_CVFI, 0);
}

// `numbers` gets where each of the game's instructions begins in the result.
static GArray *lay_out(const Interpreter *interpreter, uint32_t *numbers) {
    const Program *program = interpreter->program;
    GArray *code = g_array_new(false, false, sizeof(QvmInstruction));
    add_launcher(code, program->qvm->instruction_count);
    for (unsigned i = 0; i < program->functions->len; i++) {
        int32_t at = g_array_index(program->functions, int32_t, i),
                end = qvm_function_end(program->qvm, at);
        for (; at < end; at++) {
            QvmInstruction instruction = program->code[at];
            numbers[at] = code->len;
            if (qvm_opcode_compares_floats(instruction.opcode))
                add_float_branch(code, interpreter, at);
            else if (instruction.opcode == QVM_CVFI &&
                     compiler_converts_otherwise(interpreter->compiler))
                add_conversion(code, at);
            else if (interpreter_stored_operands(&program->code[at + 1]) != 1)
                add(code, instruction.opcode, instruction.operand);
        }
    }
    return code;
}

// The header and the code, which is all that the engine reads to prepare it.
static GByteArray *encode(const Interpreter *interpreter, uint32_t *numbers) {
    g_autoptr(GArray) code = lay_out(interpreter, numbers);
    QvmHeader header = {QVM_MAGIC, code->len, sizeof header};
    GByteArray *file = g_byte_array_set_size(g_byte_array_new(), sizeof header);
    for (unsigned i = 0; i < code->len; i++) {
        QvmInstruction instruction = g_array_index(code, QvmInstruction, i);
        uint32_t operand = qvm_opcode_is_branch(instruction.opcode) ? numbers[instruction.operand]
                                                                    : (uint32_t)instruction.operand;
        g_byte_array_append(file, &(uint8_t){instruction.opcode}, 1);
        g_byte_array_append(file, (uint8_t *)&operand,
                            qvm_opcodes[instruction.opcode].operand_size);
    }
    header.code_size = file->len - sizeof header;
    memcpy(file->data, &header, sizeof header);
    return file;
}

static uint32_t table_length(const Interpreter *interpreter) {
    return interpreter->program->qvm->instruction_count + 1; // the last is the launcher's
}

static void add_records(Interpreter *interpreter, const GByteArray *file) {
    Original *original = interpreter->original;
    Records *records = &original->records;
    const Layout *layout = interpreter->layout;
    size_t file_size = file->len + ROOM_FOR_A_MUTANT;
    size_t places = MAX(((const QvmHeader *)file->data)->instruction_count + ROOM_FOR_A_MUTANT,
                        table_length(interpreter));
    interpreter->current =
        sf_records_global(records, "current VM", original_site(original, SITE_currentVM),
                          records->pointer_size, READ_ONLY);
    if (!original->has_open_state) // each call sets it to 0 again
        sf_records_global(records, "VM debug level", original_site(original, SITE_vm_debugLevel), 4,
                          WRITABLE);
    interpreter->file = sf_records_add(records, "bytecode", file_size, READ_ONLY);
    interpreter->arguments =
        sf_records_add(records, "arguments", sizeof(int32_t[ARGUMENTS_READ]), READ_ONLY);
    interpreter->code = sf_records_add_heap(records, file_size * PREPARED_BYTES_PER_BYTE);
    interpreter->table = sf_records_add_heap(records, places * layout->vm.place_size);
    interpreter->vm = sf_records_add_heap(records, layout->vm.size);
}

bool interpreter_prepare(Interpreter *interpreter, Original *original, const Program *program,
                         Record memory, uint32_t memory_size, GError **error) {
    const Layout *layout = layout_of(original);
    *interpreter = (Interpreter){original, layout, program, compiler_of(original->binary->image)};
    interpreter->places = g_new0(uint32_t, table_length(interpreter));
    if (!ENGINE_REQUIRE(engine_of(original), error, SITE_Com_Error, SITE_VM_PrepareInterpreter,
                        SITE_VM_CallInterpreted, SITE_Hunk_Alloc, SITE_currentVM,
                        SITE_vm_debugLevel))
        return false;
    g_autoptr(GByteArray) file = encode(interpreter, interpreter->places);
    if (((const QvmHeader *)file->data)->instruction_count > PROGRAM_MAX_INSTRUCTIONS)
        return sf_error_set(error, "%s is too large to run: its floats need too many checks",
                            program->qvm->name);
    add_records(interpreter, file);
    Record vm = interpreter->vm;
    record_put_pointer(vm, layout->vm.system_call,
                       sf_original_guest_function(original, "guest_game_trap"));
    record_put_pointer(vm, layout->vm.places, interpreter->table.address);
    record_put_pointer(vm, layout->vm.memory, memory.address);
    record_put_word(vm, layout->vm.memory_mask, (1U << g_bit_storage(memory_size - 1)) - 1);
    serve_site_in_guest(original, SITE_Hunk_Alloc, "guest_code_room");
    return true;
}

static uint32_t word_of(Record record, size_t offset) {
    uint32_t word;
    memcpy(&word, record.bytes + offset, sizeof word);
    return word;
}

static uint32_t table_at(const Interpreter *interpreter, uint32_t index) {
    return word_of(interpreter->table, (size_t)index * interpreter->layout->vm.place_size);
}

static void table_put(Interpreter *interpreter, uint32_t index, uint32_t place) {
    record_put_word(interpreter->table, (size_t)index * interpreter->layout->vm.place_size, place);
}

// The interpreter holds the target of a call or jump against one of these.
static void put_sizes(Interpreter *interpreter, uint32_t bytes, uint32_t instructions) {
    const Layout *layout = interpreter->layout;
    record_put_word(interpreter->vm, layout->vm.code_size, bytes);
    if (layout->vm.instruction_count)
        record_put_word(interpreter->vm, layout->vm.instruction_count, instructions);
}

static bool launch(Interpreter *interpreter, uint32_t place, uint32_t stack) {
    Original *original = interpreter->original;
    table_put(interpreter, table_length(interpreter) - 1, place);
    record_put_word(interpreter->vm, interpreter->layout->vm.stack, stack);
    record_put_pointer(interpreter->current, 0, interpreter->vm.address);
    return ORIGINAL_CALL(original, original_site(original, SITE_VM_CallInterpreted),
                         interpreter->vm.address, interpreter->arguments.address);
}

static void renumber_table(Interpreter *interpreter) {
    const Program *program = interpreter->program;
    uint32_t stub = table_at(interpreter, STUB), *places = interpreter->places;
    interpreter->stub_place = table_at(interpreter, AFTER_STUB_CALL);
    for (int32_t at = 0; at < program->qvm->instruction_count; at++)
        places[at] = table_at(interpreter, places[at]);
    for (int32_t at = 0; at < program->qvm->instruction_count; at++)
        table_put(interpreter, at, program->is_supplied[at] ? stub : places[at]);
}

static bool refuse_start(const Interpreter *interpreter, GError **error) {
    const Observation *seen = interpreter->original->seen;
    return sf_error_set(error, "its interpreter could not prepare %s: %s %s",
                        interpreter->program->qvm->name, sf_outcome_name(seen->outcome),
                        seen->detail);
}

bool interpreter_start(Interpreter *interpreter, uint32_t stack, GError **error) {
    Original *original = interpreter->original;
    memset(interpreter->places, 0, table_length(interpreter) * sizeof *interpreter->places);
    g_autoptr(GByteArray) file = encode(interpreter, interpreter->places);
    const QvmHeader *header = (const QvmHeader *)file->data;
    record_put(interpreter->file, 0, file->data, file->len);
    record_fill(interpreter->arguments, 0, 0, sizeof(int32_t[ARGUMENTS_READ]));
    put_sizes(interpreter, header->code_size, header->instruction_count);
    original->parameters[PARAMETER_CODE_ROOM] = interpreter->code.address;
    sf_original_extend_budget(original, (int64_t)header->instruction_count * BLOCKS_TO_PREPARE);
    if (!ORIGINAL_CALL(original, original_site(original, SITE_VM_PrepareInterpreter),
                       interpreter->vm.address, interpreter->file.address))
        return refuse_start(interpreter, error);
    uint32_t frame_finder = table_at(interpreter, FRAME_FINDER);
    renumber_table(interpreter);
    put_sizes(interpreter, MAX(header->code_size, table_length(interpreter)),
              table_length(interpreter));
    if (!launch(interpreter, frame_finder, stack))
        return refuse_start(interpreter, error);
    interpreter->call_bytes = stack - original_result(original);
    return interpreter->call_bytes <= FRAME_ARGUMENTS + sizeof(int32_t[ARGUMENTS_READ]) ||
           sf_error_set(error, "its interpreter does not lay a call out as any known one does");
}

void interpreter_clear(Interpreter *interpreter) {
    g_free(interpreter->places);
}

bool interpreter_call(Interpreter *interpreter, int32_t entry, uint32_t frame,
                      const uint8_t *memory) {
    record_put(interpreter->arguments, 0, memory + frame + FRAME_ARGUMENTS,
               sizeof(int32_t[ARGUMENTS_READ]));
    return launch(interpreter, interpreter->places[entry], frame + interpreter->call_bytes);
}

uint32_t interpreter_frame(const Interpreter *interpreter) {
    return word_of(interpreter->vm, interpreter->layout->vm.stack) + sizeof(int32_t);
}
