#include "emu/machine/backend.h"
#include "emu/machine/encoder.h"

enum {
    IMPORT_TRAP_STRIDE = PAGE_BYTES,
    MAX_IMPORTS = 0x8000,
    STACK_FILL = 0xcd,
    STACK_FILLED = 0x4000, // a reset fills this much; slices go deeper only by recursion
};

uint64_t machine_runtime_address(const Machine *machine, const char *name) {
    return sf_image_symbol(machine->runtime, name)->address;
}

const Symbol *machine_guest_symbol(const Machine *machine, const char *name) {
    const Symbol *symbol = sf_image_symbol(machine->runtime, name);
    return symbol || !machine->services ? symbol : sf_image_symbol(machine->services, name);
}

bool machine_decode(const Machine *machine, uint64_t address, Instruction *instruction) {
    size_t size = ZYDIS_MAX_INSTRUCTION_LENGTH;
    while (size && !memory_at(&machine->memory, address, size))
        size--;
    return size &&
           sf_code_decode_bytes(machine->image, address, memory_at(&machine->memory, address, size),
                                size, instruction);
}

static void trap_imports(Machine *machine) {
    const Image *image = machine->image;
    for (unsigned i = 0; i < image->imports->len; i++) {
        const Import *import = &g_array_index(image->imports, Import, i);
        uint64_t address = MACHINE_IMPORT_TRAPS + MIN(i, MAX_IMPORTS - 1) * IMPORT_TRAP_STRIDE;
        uint8_t *slot = memory_at(&machine->memory, import->slot, image->pointer_size);
        if (slot)
            memcpy(slot, &address, image->pointer_size);
    }
}

static void set_float_start_state(Machine *machine) {
    // Windows starts a thread at 53 bits, but MinGW's start-up code runs fninit before main.
    FloatControl control = float_control_rounded(FLOAT_CONTROL_DEFAULT, machine->rounding);
    machine->mailbox->mxcsr = control.mxcsr;
    machine->mailbox->x87_control = control.x87;
}

// What prologues and stack probes use of Windows' thread block. The rest leads to a trap.
static void fill_thread_block(Machine *machine) {
    const uint32_t trap = MACHINE_IMPORT_TRAPS + MAX_IMPORTS * IMPORT_TRAP_STRIDE;
    enum { STACK_BASE = 1, STACK_LIMIT = 2, SELF = 6, LOCAL_STORAGE = 11, PROCESS = 12 };
    const uint32_t words[] = {[STACK_BASE] = MACHINE_STACK_TOP,
                              [STACK_LIMIT] = MACHINE_STACK,
                              [SELF] = MACHINE_THREAD,
                              [LOCAL_STORAGE] = trap,
                              [PROCESS] = trap};
    uint8_t *block = memory_at(&machine->memory, MACHINE_THREAD, PAGE_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        memcpy(block + i * machine->image->pointer_size, &words[i], sizeof *words);
    if (machine->image->pointer_size == 4) { // it starts with the chain of exception handlers
        memory_grant(&machine->memory, MACHINE_THREAD, PAGE_BYTES, ACCESS_WRITE);
        machine->thread = block;
    }
}

static bool map_memory(Machine *machine) {
    Memory *memory = &machine->memory;
    const int writable = ACCESS_READ | ACCESS_WRITE;
    // The image comes first, since most look-ups are for it.
    return memory_map_image(memory, machine->image, ~ACCESS_WRITE) &&
           memory_map(memory, MACHINE_STACK, MACHINE_STACK_SIZE, writable, NULL) &&
           memory_map(memory, MACHINE_MAILBOX, PAGE_BYTES, writable, NULL) &&
           memory_map(memory, MACHINE_THREAD, PAGE_BYTES, ACCESS_READ, NULL) &&
           memory_map_image(memory, machine->runtime, ~ACCESS_WRITE) &&
           (!machine->services || memory_map_image(memory, machine->services, ~ACCESS_WRITE));
}

Machine *machine_open(const Image *image, const Image *runtime, const Image *services,
                      GError **error) {
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){.image = image, .runtime = runtime, .services = services};
    if (!map_memory(machine)) {
        sf_error_set(error, "it loads at an address that the harness needs");
        machine_close(machine);
        return NULL;
    }
    machine->mailbox = (Mailbox *)memory_at(&machine->memory, MACHINE_MAILBOX, sizeof(Mailbox));
    machine->stack_top = memory_at(&machine->memory, MACHINE_STACK, 0) + MACHINE_STACK_SIZE;
    machine->call_entry = machine_runtime_address(machine, "machine_call_entry");
    machine->reset_entry = machine_runtime_address(machine, "machine_reset_entry");
    if (image->pointer_size == 8)
        machine->resume_entry = machine_runtime_address(machine, "machine_resume_entry");
    if (image->format == IMAGE_PE)
        fill_thread_block(machine);
    trap_imports(machine);
    set_float_start_state(machine);
    return machine;
}

void machine_close(Machine *machine) {
    if (machine->backend)
        machine->backend->close(machine);
    edges_free(&machine->edges);
    memory_free(&machine->memory);
    g_free(machine);
}

bool machine_start(Machine *machine, Cpu cpu, const GArray *instructions, GError **error) {
    edges_init(&machine->edges, machine->image, instructions);
    machine->backend = cpu == CPU_NATIVE ? &native_backend : &unicorn_backend;
    if (!machine->backend->start(machine, error))
        return false;
    machine_reset(machine);
    return true;
}

void machine_patch(Machine *machine, uint64_t address, const void *bytes, size_t size) {
    uint8_t *code = memory_at(&machine->memory, address, size);
    if (!code)
        return;
    memcpy(code, bytes, size);
    if (machine->backend)
        machine->backend->forget_code(machine, address, size);
}

void machine_grant(Machine *machine, uint64_t address, size_t size, int access) {
    memory_set_access(&machine->memory, address, size, access);
    if (machine->backend &&
        !machine->backend->map(machine->backend_state, address, size,
                               memory_at(&machine->memory, address, size), access))
        g_error("cannot map guest memory");
}

void machine_allow_writes(Machine *machine, uint64_t address, size_t size, bool allowed) {
    int access = ACCESS_READ | (allowed ? ACCESS_WRITE : 0);
    memory_set_access(&machine->memory, address, size, access);
    machine->backend->protect(machine, address, size, access);
}

static void patch_transfer(Machine *machine, uint64_t from, uint64_t to, ZydisMnemonic mnemonic) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t size = encode_instruction(machine->image->pointer_size, mnemonic,
                                     (Operand[2]){immediate((int64_t)to)}, from, bytes);
    if (!size) {
        // Too far for 32 bits: go through r11, which carries nothing into a function.
        const uint8_t far[] = {0x41, 0xbb, to, to >> 8, to >> 16, to >> 24, 0x41, 0xff, 0xe3};
        memcpy(bytes, far, size = sizeof far);
    }
    machine_patch(machine, from, bytes, size);
}

void machine_replace(Machine *machine, uint64_t callee, const Symbol *replacement) {
    patch_transfer(machine, callee, replacement->address, ZYDIS_MNEMONIC_JMP);
}

void machine_stop_at(Machine *machine, uint64_t site) {
    patch_transfer(machine, site, machine_runtime_address(machine, "machine_stop_site"),
                   ZYDIS_MNEMONIC_CALL);
}

void machine_fault(Machine *machine, const char *reason, uint64_t address) {
    uint64_t import = (address - MACHINE_IMPORT_TRAPS) / IMPORT_TRAP_STRIDE;
    if (import < MIN(machine->image->imports->len, MAX_IMPORTS))
        machine->stop = (Stop){STOP_UNTRUSTED, address,
                               g_array_index(machine->image->imports, Import, import).name};
    else if (import == MAX_IMPORTS)
        machine->stop = (Stop){STOP_UNTRUSTED, address, "Windows' thread or process data"};
    else
        machine->stop = (Stop){STOP_FAULT, address, reason};
}

void machine_set_stop(Machine *machine, Stop stop) {
    machine->host_stop = stop;
}

void machine_hold_time_limit(Machine *machine, bool held) {
    if (machine->backend->hold_time_limit)
        machine->backend->hold_time_limit(held);
}

StopKind machine_run(Machine *machine, uint64_t entry) {
    enum { CALL_SIZE = 5 };
    Mailbox *mailbox = machine->mailbox;
    mailbox->status = STATUS_RUNNING;
    machine->stop.kind = STOP_RETURNED;
    machine->host_stop.kind = STOP_RETURNED;
    if (machine->thread) // a call that did not return has left its handlers in the chain
        memset(machine->thread, 0xff, sizeof(uint32_t));
    machine->backend->run(machine, entry);
    if (machine->stop.kind != STOP_RETURNED || mailbox->status == STATUS_RETURNED)
        return machine->stop.kind;
    if (machine->host_stop.kind == STOP_FAULT)
        machine_fault(machine, machine->host_stop.reason, machine->host_stop.address);
    else if (machine->host_stop.kind != STOP_RETURNED)
        machine->stop = machine->host_stop;
    else if (mailbox->status == STATUS_REQUESTED)
        machine->stop = (Stop){STOP_REQUESTED, mailbox->result - CALL_SIZE, NULL};
    else if (mailbox->status == STATUS_CLOBBERED)
        machine->stop = (Stop){STOP_FAULT, 0, "broken calling convention"};
    else
        machine->stop = (Stop){STOP_FAULT, 0, "halt"};
    return machine->stop.kind;
}

StopKind machine_call(Machine *machine, uint64_t function) {
    machine->mailbox->function = function;
    return machine_run(machine, machine->call_entry);
}

StopKind machine_resume(Machine *machine, uint64_t address) {
    machine->mailbox->function = address;
    return machine_run(machine, machine->resume_entry);
}

void machine_set_rounding(Machine *machine, Rounding mode) {
    machine->rounding = mode;
    set_float_start_state(machine);
    machine_run(machine, machine->reset_entry);
}

void machine_reset(Machine *machine) {
    memset(machine->stack_top - STACK_FILLED, STACK_FILL, STACK_FILLED);
    machine_set_rounding(machine, machine->rounding);
}

static uint64_t address_part(const Machine *machine, const Instruction *instruction,
                             ZydisRegister name) {
    int number = sf_code_register_number(name);
    return name == ZYDIS_REGISTER_RIP ? instruction->address + instruction->decoded.length
           : number >= 0              ? machine_register(machine, number)
                                      : 0;
}

uint64_t machine_operand_address(const Machine *machine, const Instruction *instruction,
                                 const ZydisDecodedOperand *operand) {
    if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
        return 0;
    uint64_t address = address_part(machine, instruction, operand->mem.base) +
                       address_part(machine, instruction, operand->mem.index) * operand->mem.scale +
                       operand->mem.disp.value;
    return instruction->decoded.address_width == 64 ? address : (uint32_t)address;
}
