#include "bench/baseline.h"

#include "bench/baseline_services.h"
#include "emu/machine/backend.h"
#include "slicefuzz/bytecode.h"

#include <unicorn/unicorn.h>

// At the start of a page: anywhere else, Unicorn translates the block at `until` on each call.
enum { MAP_SIZE = 1 << 16, RETURN_ADDRESS = MACHINE_THREAD, REGISTER_ARGUMENTS = 6 };

typedef struct {
    uc_engine *engine;
    uc_context *start_state;
    Original *original;
    GPtrArray *services;
    GArray *copied; // of RecordName
    uint32_t previous_block;
    unsigned word; // bytes
    int stack_pointer, instruction_pointer, result;
} Baseline;

typedef struct {
    Baseline *baseline;
    HostService service;
} Hooked;

static const int argument_registers[] = {UC_X86_REG_RDI, UC_X86_REG_RSI, UC_X86_REG_RDX,
                                         UC_X86_REG_RCX, UC_X86_REG_R8,  UC_X86_REG_R9};

static uint64_t read_register(const Baseline *baseline, int name) {
    uint64_t value[2] = {0};
    uc_reg_read(baseline->engine, name, value);
    return value[0];
}

static uint64_t read_word(const Baseline *baseline, uint64_t address) {
    uint64_t value = 0;
    uc_mem_read(baseline->engine, address, &value, baseline->word);
    return value;
}

static void on_block(uc_engine *engine, uint64_t address, uint32_t size, void *context) {
    (void)size;
    Baseline *baseline = context;
    Machine *machine = baseline->original->machine;
    uint32_t block = (uint32_t)(address >> 4 ^ address << 8) % MAP_SIZE;
    machine->edges.counters[block ^ baseline->previous_block]++;
    baseline->previous_block = block >> 1;
    if (--machine->budget < 0) {
        machine->stop = (Stop){STOP_BUDGET};
        uc_emu_stop(engine);
    }
}

// Only those that the caller says it passes.
static void read_reals(const Baseline *baseline, uint64_t *reals) {
    int count = baseline->word == 8 ? (int)read_register(baseline, UC_X86_REG_AL) : 0;
    for (int i = 0; i < MIN(count, MESSAGE_REAL_REGISTERS); i++)
        reals[i] = read_register(baseline, UC_X86_REG_XMM0 + i);
}

static void on_service(uc_engine *engine, uint64_t address, uint32_t size, void *context) {
    (void)address, (void)size;
    const Hooked *hooked = context;
    const Baseline *baseline = hooked->baseline;
    uint64_t stack = read_register(baseline, baseline->stack_pointer);
    uint64_t caller = read_word(baseline, stack);
    stack += baseline->word;
    ServiceCall call = {&hooked->service, .stack = stack};
    unsigned integers = 0, stacked = 0;
    for (const char *kind = hooked->service.arguments; *kind; kind++)
        if (*kind == '.')
            read_reals(baseline, call.reals);
        else
            call.arguments[kind - hooked->service.arguments] =
                baseline->word == 8 && integers < REGISTER_ARGUMENTS
                    ? read_register(baseline, argument_registers[integers++])
                    : read_word(baseline, stack + (uint64_t)baseline->word * stacked++);
    uint64_t result = hooked->service.run(&call);
    if (baseline->original->seen->outcome != OUTCOME_RETURNED) {
        baseline->original->machine->stop = (Stop){STOP_REQUESTED};
        uc_emu_stop(engine);
        return;
    }
    uc_reg_write(engine, baseline->result, &result);
    uc_reg_write(engine, baseline->stack_pointer, &stack);
    uc_reg_write(engine, baseline->instruction_pointer, &caller);
}

static void on_host_call(uc_engine *engine, uint32_t port, int size, uint32_t value,
                         void *context) {
    (void)engine, (void)port, (void)size, (void)value;
    Machine *machine = context;
    machine->host_call(machine->host_context, machine->mailbox);
}

// A declared target's state is writable only from the first time that a case needs it.
static bool on_protected_write(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                               int64_t value, void *machine) {
    (void)engine, (void)type, (void)size, (void)value;
    machine_fault(machine, "bad write", address);
    return false;
}

static void call_function(Baseline *baseline, Mailbox *mailbox) {
    uc_engine *engine = baseline->engine;
    bool wide = baseline->word == 8;
    uint32_t frame[1 + REGISTER_ARGUMENTS] = {RETURN_ADDRESS};
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        if (!wide)
            frame[1 + i] = mailbox->arguments[i];
        else if (mailbox->arguments[i]) // the rest are 0 in the saved context
            uc_reg_write(engine, argument_registers[i], &mailbox->arguments[i]);
    uint64_t stack = MACHINE_STACK_TOP - (wide ? 8 : 36);
    uc_mem_write(engine, stack, frame, wide ? 8 : sizeof frame);
    uc_reg_write(engine, baseline->stack_pointer, &stack);
    if (uc_emu_start(engine, mailbox->function, RETURN_ADDRESS, 0, 0) == UC_ERR_OK &&
        mailbox->status == STATUS_RUNNING)
        mailbox->status = STATUS_RETURNED;
    mailbox->result = read_register(baseline, baseline->result);
}

// Targets fill guest memory in place, so here their small, writable records make the usual round
// trip.
static void copy_records(const Baseline *baseline, bool into_guest) {
    const Records *records = &baseline->original->records;
    uint8_t buffer[PAGE_BYTES];
    for (unsigned i = 0; i < baseline->copied->len; i++) {
        const RecordName *record = &g_array_index(baseline->copied, RecordName, i);
        if (into_guest)
            uc_mem_write(
                baseline->engine, record->address,
                memcpy(buffer, memory_at(records->memory, record->address, 0), record->size),
                record->size);
        else
            uc_mem_read(baseline->engine, record->address, buffer, record->size);
    }
}

// Unicorn rebuilds its memory map for each write to a read-only page, so those records stay in
// place.
static GArray *list_copied_records(const Records *records) {
    GArray *copied = g_array_new(false, false, sizeof(RecordName));
    for (unsigned i = 0; i < records->names->len; i++) {
        const RecordName *record = &g_array_index(records->names, RecordName, i);
        if (record->size <= PAGE_BYTES &&
            memory_access(records->memory, record->address) & ACCESS_WRITE)
            g_array_append_vals(copied, record, 1);
    }
    return copied;
}

static void run(Machine *machine, uint64_t entry) {
    Baseline *baseline = machine->backend_state;
    baseline->previous_block = 0;
    uc_context_restore(baseline->engine, baseline->start_state);
    if (machine->budget == baseline->original->budget) // the case's first call
        copy_records(baseline, true);
    if (entry == machine->call_entry)
        call_function(baseline, machine->mailbox);
    else
        uc_emu_start(baseline->engine, entry, RETURN_ADDRESS, 0, 0);
    copy_records(baseline, false);
}

static void protect(Machine *machine, uint64_t address, size_t size, int access) {
    uc_mem_protect(((Baseline *)machine->backend_state)->engine, address, size, access);
}

static void close_engine(Machine *machine) {
    Baseline *baseline = machine->backend_state;
    uc_context_free(baseline->start_state);
    uc_close(baseline->engine);
    g_ptr_array_unref(baseline->services);
    g_array_unref(baseline->copied);
    g_free(baseline);
}

static bool map_pages(void *context, uint64_t address, size_t size, uint8_t *host, int access) {
    uc_engine *engine = ((Baseline *)context)->engine;
    return uc_mem_map_ptr(engine, address, size, address == MACHINE_THREAD ? UC_PROT_ALL : access,
                          host) == UC_ERR_OK;
}

static void hook_service(Baseline *baseline, uint64_t address, const char *name) {
    HostService service;
    if (!host_service_find(baseline->original, name, &service))
        return; // it stays guest code
    Hooked *hooked = g_memdup2(&(Hooked){baseline, service}, sizeof *hooked);
    g_ptr_array_add(baseline->services, hooked);
    uc_hook hook;
    uc_hook_add(baseline->engine, &hook, UC_HOOK_CODE, (void *)on_service, hooked, address,
                address);
}

static void add_hooks(Baseline *baseline, Machine *machine) {
    uc_hook hook;
    uc_hook_add(baseline->engine, &hook, UC_HOOK_BLOCK, (void *)on_block, baseline, 1, 0);
    uc_hook_add(baseline->engine, &hook, UC_HOOK_INSN, (void *)on_host_call, machine, 1, 0,
                UC_X86_INS_OUT);
    if (baseline->original->target->audit)
        uc_hook_add(baseline->engine, &hook, UC_HOOK_MEM_WRITE_PROT, (void *)on_protected_write,
                    machine, 1, 0);
    const GArray *served = baseline->original->served;
    for (unsigned i = 0; i < served->len; i++)
        hook_service(baseline, g_array_index(served, Symbol, i).address,
                     g_array_index(served, Symbol, i).name);
    const GArray *imports = machine->image->imports;
    for (unsigned i = 0; i < imports->len; i++) {
        const Symbol *provided =
            sf_image_symbol(machine->runtime, g_array_index(imports, Import, i).name);
        if (provided)
            hook_service(baseline, provided->address, provided->name);
    }
}

void baseline_attach(Original *original) {
    static const Backend backend = {
        .run = run, .protect = protect, .close = close_engine, .map = map_pages};
    Machine *machine = original->machine;
    bool wide = machine->image->pointer_size == 8;
    // What leaves through the gate, as a slice with a stop site does, goes on to the same address.
    const uint8_t no_operation[] = {0x90, 0x90};
    machine_patch(machine, machine_runtime_address(machine, "machine_leave_gate"), no_operation,
                  sizeof no_operation);
    machine->backend->close(machine);
    machine->mailbox->next = RETURN_ADDRESS;
    machine->backend = &backend;
    Baseline *baseline = machine->backend_state = g_new(Baseline, 1);
    *baseline = (Baseline){.original = original,
                           .services = g_ptr_array_new_with_free_func(g_free),
                           .copied = list_copied_records(&original->records),
                           .word = machine->image->pointer_size,
                           .stack_pointer = wide ? UC_X86_REG_RSP : UC_X86_REG_ESP,
                           .instruction_pointer = wide ? UC_X86_REG_RIP : UC_X86_REG_EIP,
                           .result = wide ? UC_X86_REG_RAX : UC_X86_REG_EAX};
    if (original->vm)
        original->vm->counters = NULL;
    g_aligned_free(machine->edges.counters);
    machine->edges.counters = g_aligned_alloc0(1, machine->edges.size = MAP_SIZE, 64);
    if (uc_open(UC_ARCH_X86, wide ? UC_MODE_64 : UC_MODE_32, &baseline->engine) != UC_ERR_OK ||
        uc_ctl_set_cpu_model(baseline->engine, UC_CPU_X86_HASWELL) != UC_ERR_OK ||
        !memory_visit(&machine->memory, map_pages, baseline))
        g_error("cannot set up the baseline's Unicorn");
    if (wide)
        uc_reg_write(baseline->engine, UC_X86_REG_FS_BASE, &(uint64_t){MACHINE_THREAD});
    add_hooks(baseline, machine);
    uc_emu_start(baseline->engine, machine->reset_entry, RETURN_ADDRESS, 0, 0);
    uc_context_alloc(baseline->engine, &baseline->start_state);
    uc_context_save(baseline->engine, baseline->start_state);
}
