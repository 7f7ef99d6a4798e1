// The Unicorn back end. docs/design.md says why it is set up as it is.
#include "emu/base/fiber.h"
#include "emu/machine/backend.h"
#include "emu/machine/trust.h"
#include "emu/machine/unicorn_alignment.h"
#include "emu/machine/unicorn_check.h"
#include "emu/machine/unicorn_fixes.h"
#include "emu/machine/unicorn_tuning.h"
#include "emu/machine/x87_stack.h"

#define HAS_FAST_STORES (UC_API_MAJOR * 10000 + UC_API_MINOR * 100 + UC_API_PATCH >= 20102)

enum { X87_DEPTH_UNKNOWN = -1 };

typedef struct {
    X87Use use;
    int32_t counter; // 1 + its first
} X87Block;

typedef struct {
    uint8_t *edge;     // the counters of the block that is running
    uint64_t edge_end; // where that block ends
    int64_t budget;
    uint8_t *counters;
    uint64_t code, code_size;
    // By start address: 0 before it has been vetted, then 1 + its first counter. If it uses the x87
    // stack, the complement of its index in `x87_blocks`.
    int32_t *blocks;
    GArray *x87_blocks;
    int x87_depth;
    Alignment alignment;
    uint64_t stale, stale_end; // a block that must be translated again before it runs, or 0
    uc_engine *engine;
    uc_context *start_state;
    Machine *machine;
    // One uc_emu_start() lasts over many calls. Between them it waits in the leave gate's hook.
    Fiber fiber;
    bool waiting;
    uc_err status;
    Tuning tuning;
} Unicorn;

static void halt(Unicorn *unicorn, Stop stop) {
    if (unicorn->machine->stop.kind == STOP_RETURNED)
        unicorn->machine->stop = stop;
    check(uc_emu_stop(unicorn->engine));
}

static void on_block(uc_engine *engine, uint64_t address, uint32_t size, void *context);

// Decodes a block before it first runs. Returns whether it may.
static bool vet_block(Unicorn *unicorn, uint64_t address, uint32_t size) {
    Machine *machine = unicorn->machine;
    X87Block block = {.counter = 1 + (int32_t)edges_of_block(&machine->edges, address + size)};
    bool is_stale = false;
    Instruction instruction;
    for (uint64_t at = address; at < address + size; at += instruction.decoded.length) {
        if (!machine_decode(machine, at, &instruction)) {
            halt(unicorn, (Stop){STOP_FAULT, 0, "bad instruction"});
            return false;
        }
        if (trust_may_be_misemulated(machine, &instruction)) {
            halt(unicorn,
                 (Stop){STOP_UNTRUSTED, at, ZydisMnemonicGetString(instruction.decoded.mnemonic)});
            return false;
        }
        x87_use_add(&block.use, &instruction);
        is_stale |= alignment_watch(&unicorn->alignment, &instruction, at == address);
    }
    bool uses_x87 = block.use.needed || block.use.peak || block.use.empties;
    unicorn->blocks[address - unicorn->code] =
        uses_x87 ? ~(int32_t)unicorn->x87_blocks->len : block.counter;
    if (uses_x87)
        g_array_append_val(unicorn->x87_blocks, block);
    if (is_stale) {
        unicorn->stale = address;
        unicorn->stale_end = address + size;
        check(uc_emu_stop(unicorn->engine));
    }
    return !is_stale;
}

// Guest code outside the image is not followed, so only Unicorn's own tags can show a fault.
static bool check_x87_depth(Unicorn *unicorn, uint64_t address, const X87Use *use) {
    uint64_t tags = 0;
    check(uc_reg_read(unicorn->engine, UC_X86_REG_FPTAG, &tags));
    unicorn->x87_depth = x87_depth(tags);
    if (x87_use_fits(use, unicorn->x87_depth))
        return true;
    halt(unicorn, (Stop){STOP_UNTRUSTED, address, "an x87 stack fault"});
    return false;
}

static inline void count_block(Unicorn *unicorn, int32_t block, uint64_t address, uint32_t size) {
    unicorn->budget--;
    uint8_t *counter = unicorn->edge + (address != unicorn->edge_end);
    *counter += *counter != UINT8_MAX;
    unicorn->edge = unicorn->counters + block - 1;
    unicorn->edge_end = address + size;
}

static const X87Block *x87_block(const Unicorn *unicorn, int32_t block) {
    return &g_array_index(unicorn->x87_blocks, X87Block, ~block);
}

__attribute__((noinline)) static void on_rare_block(Unicorn *unicorn, uint64_t address,
                                                    uint32_t size) {
    int32_t block = unicorn->blocks[address - unicorn->code];
    if (unicorn->budget <= 0)
        halt(unicorn, (Stop){STOP_BUDGET, address, NULL});
    else if (!block && edges_is_wild_jump(&unicorn->machine->edges,
                                          unicorn->edge - unicorn->counters, address))
        halt(unicorn, (Stop){STOP_FAULT, address, "wild jump"});
    else if (block ? check_x87_depth(unicorn, address, &x87_block(unicorn, block)->use)
                   : vet_block(unicorn, address, size))
        on_block(unicorn->engine, address, size, unicorn);
}

__attribute__((noinline)) static void on_x87_block(Unicorn *unicorn, uint64_t address,
                                                   uint32_t size, const X87Block *block) {
    if (G_UNLIKELY(!x87_use_fits(&block->use, unicorn->x87_depth))) {
        on_rare_block(unicorn, address, size);
        return;
    }
    unicorn->x87_depth = (block->use.empties ? 0 : unicorn->x87_depth) + block->use.change;
    count_block(unicorn, block->counter, address, size);
}

static void on_block(uc_engine *engine, uint64_t address, uint32_t size, void *context) {
    (void)engine;
    Unicorn *unicorn = context;
    int32_t block = unicorn->blocks[address - unicorn->code];
    if (G_LIKELY(block > 0 && unicorn->budget > 0))
        count_block(unicorn, block, address, size);
    else if (block < 0 && unicorn->budget > 0)
        on_x87_block(unicorn, address, size, x87_block(unicorn, block));
    else
        on_rare_block(unicorn, address, size);
}

static void on_gate(uc_engine *engine, uint32_t port, int size, uint32_t value, void *context) {
    (void)engine, (void)size, (void)value;
    Unicorn *unicorn = context;
    Machine *machine = unicorn->machine;
    if (port == GATE_HOST_CALL) {
        machine->budget = unicorn->budget;
        machine->host_call(machine->host_context, machine->mailbox);
        unicorn->budget = machine->budget;
        unicorn->x87_depth = X87_DEPTH_UNKNOWN; // the answer may be returned there
    } else if (machine->stop.kind == STOP_RETURNED) {
        unicorn->waiting = true;
        fiber_yield(&unicorn->fiber);
        unicorn->waiting = false;
    }
}

static void drop_translations(Unicorn *unicorn, uint64_t address, uint64_t end) {
    check(uc_ctl_remove_cache(unicorn->engine, address, end));
    tuning_forget_jumps(&unicorn->tuning);
}

static void emulate(void *context) {
    Unicorn *unicorn = context;
    for (;;) {
        unicorn->status = uc_emu_start(unicorn->engine, unicorn->machine->mailbox->next, 0, 0, 0);
        while (unicorn->stale) {
            uint64_t address = unicorn->stale;
            unicorn->stale = 0;
            drop_translations(unicorn, address, unicorn->stale_end);
            unicorn->status = uc_emu_start(unicorn->engine, address, 0, 0, 0);
        }
        fiber_yield(&unicorn->fiber);
    }
}

static void resume(Unicorn *unicorn) {
    Tuning *outer = unicorn_tuning; // a host call may run another machine
    unicorn_tuning = &unicorn->tuning;
    fiber_resume(&unicorn->fiber);
    unicorn_tuning = outer;
}

// Ends the lasting run, since Unicorn's state must not change under it.
static void stop_waiting(Unicorn *unicorn) {
    if (!unicorn->waiting)
        return;
    unicorn->machine->mailbox->next = machine_runtime_address(unicorn->machine, "machine_halt");
    resume(unicorn);
}

static void on_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context) {
    (void)engine, (void)size;
    const Tracer *tracer = context;
    tracer->instruction(tracer->context, address);
}

static void on_access(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                      int64_t value, void *context) {
    (void)engine, (void)value;
    const Tracer *tracer = context;
    (type == UC_MEM_READ ? tracer->read : tracer->write)(tracer->context, address, size);
}

static const char *fault_reason(int access) {
    return access == ACCESS_WRITE ? "bad write" : access == ACCESS_READ ? "bad read" : "bad jump";
}

_Static_assert((int)ACCESS_READ == UC_PROT_READ && (int)ACCESS_WRITE == UC_PROT_WRITE &&
                   (int)ACCESS_EXECUTE == UC_PROT_EXEC,
               "access bits go to Unicorn as they are");

#if HAS_FAST_STORES
// Stores take Unicorn's fast path only on pages whose TLB entry is not executable.
static bool on_tlb_fill(uc_engine *engine, uint64_t page, uc_mem_type type, uc_tlb_entry *entry,
                        void *context) {
    (void)engine;
    Machine *machine = context;
    entry->paddr = page;
    entry->perms = memory_access(&machine->memory, page);
    int wanted = type == UC_MEM_WRITE   ? ACCESS_WRITE
                 : type == UC_MEM_FETCH ? ACCESS_EXECUTE
                                        : ACCESS_READ;
    if (!(entry->perms & wanted))
        machine_fault(machine, fault_reason(wanted), page);
    return entry->perms & wanted;
}
#else
static bool on_bad_access(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                          int64_t value, void *context) {
    (void)engine, (void)size, (void)value;
    int wanted = type == UC_MEM_WRITE_UNMAPPED || type == UC_MEM_WRITE_PROT   ? ACCESS_WRITE
                 : type == UC_MEM_FETCH_UNMAPPED || type == UC_MEM_FETCH_PROT ? ACCESS_EXECUTE
                                                                              : ACCESS_READ;
    machine_fault(context, fault_reason(wanted), page_floor(address));
    return false;
}
#endif

static void add_hooks(Unicorn *unicorn) {
    Machine *machine = unicorn->machine;
    uc_engine *engine = unicorn->engine;
    uint64_t first = unicorn->code, last = first + unicorn->code_size - 1;
    uc_hook hook;
    // Unicorn calls a hook straight from translated code only while it is alone of its kind.
    check(uc_hook_add(engine, &hook, UC_HOOK_BLOCK, (void *)on_block, unicorn, first, last));
    check(uc_hook_add(engine, &hook, UC_HOOK_INSN, (void *)on_gate, unicorn, 1, 0, UC_X86_INS_OUT));
#if HAS_FAST_STORES
    check(uc_ctl_tlb_mode(engine, UC_TLB_VIRTUAL));
    check(uc_hook_add(engine, &hook, UC_HOOK_TLB_FILL, (void *)on_tlb_fill, machine, 1, 0));
#else
    check(uc_hook_add(engine, &hook, UC_HOOK_MEM_INVALID, (void *)on_bad_access, machine, 1, 0));
#endif
    Tracer *tracer = &machine->tracer;
    if (tracer->instruction)
        check(
            uc_hook_add(engine, &hook, UC_HOOK_CODE, (void *)on_instruction, tracer, first, last));
    int accesses = (tracer->write ? UC_HOOK_MEM_WRITE : 0) | (tracer->read ? UC_HOOK_MEM_READ : 0);
    unicorn->tuning.stops_at_accesses = accesses;
    if (accesses)
        check(uc_hook_add(engine, &hook, accesses, (void *)on_access, tracer, 1, 0));
}

static bool map_pages(void *context, uint64_t address, size_t size, uint8_t *host, int access) {
    Unicorn *unicorn = context;
    check(uc_mem_map_ptr(unicorn->engine, address, size, access, host));
    const Region *image = &unicorn->machine->memory.regions[0];
    if ((access & ACCESS_EXECUTE) && address - image->address < image->size) {
        unicorn->code = unicorn->code ? unicorn->code : address;
        unicorn->code_size = address + size - unicorn->code;
    }
    return true;
}

// In 32-bit mode a segment base can only come from a descriptor table.
static void set_thread_storage(Unicorn *unicorn) {
    uint64_t base = MACHINE_THREAD;
    bool is_windows = unicorn->machine->image->format == IMAGE_PE;
    if (unicorn->machine->image->pointer_size == 8) {
        check(uc_reg_write(unicorn->engine, is_windows ? UC_X86_REG_GS_BASE : UC_X86_REG_FS_BASE,
                           &base));
        return;
    }
    const uint64_t flat_data = 0x00cf93000000ffff;
    uint64_t descriptors[] = {0, flat_data,
                              flat_data | (base & 0xffffff) << 16 | (base >> 24) << 56};
    uc_x86_mmr table = {.base = base + PAGE_BYTES / 2, .limit = sizeof descriptors - 1};
    memcpy(memory_at(&unicorn->machine->memory, table.base, 0), descriptors, sizeof descriptors);
    check(uc_reg_write(unicorn->engine, UC_X86_REG_GDTR, &table));
    uint32_t flat = 1 << 3, thread = 2 << 3;
    check(uc_reg_write(unicorn->engine, UC_X86_REG_SS, &flat));
    check(uc_reg_write(unicorn->engine, is_windows ? UC_X86_REG_FS : UC_X86_REG_GS, &thread));
}

static bool start(Machine *machine, GError **error) {
    Unicorn *unicorn = machine->backend_state = g_new0(Unicorn, 1);
    unicorn->machine = machine;
    unicorn->counters = machine->edges.counters;
    fiber_init(&unicorn->fiber, emulate, unicorn);
    check(uc_open(UC_ARCH_X86, machine->image->pointer_size == 8 ? UC_MODE_64 : UC_MODE_32,
                  &unicorn->engine));
    unicorn->tuning.engine = unicorn->engine;
    // The default model refuses SSE4, and runs `lzcnt` as `bsr`.
    check(uc_ctl_set_cpu_model(unicorn->engine, UC_CPU_X86_HASWELL));
    unicorn->x87_blocks = g_array_new(false, false, sizeof(X87Block));
    alignment_init(&unicorn->alignment, unicorn->engine, machine);
    memory_visit(&machine->memory, map_pages, unicorn);
    if (!unicorn->code_size)
        return sf_error_set(error, "it has no executable segment");
    unicorn->blocks = g_new0(int32_t, unicorn->code_size);
    add_hooks(unicorn);
    set_thread_storage(unicorn);
    // Without this, each run would retranslate the block at `until`.
    check(uc_ctl_exits_enable(unicorn->engine));
    check(uc_context_alloc(unicorn->engine, &unicorn->start_state));
    check(uc_context_save(unicorn->engine, unicorn->start_state));
    return true;
}

// That Unicorn refuses an instruction says nothing about a CPU that has it.
static void note_refusal(Unicorn *unicorn) {
    Machine *machine = unicorn->machine;
    uint64_t address = 0;
    check(uc_reg_read(unicorn->engine,
                      machine->image->pointer_size == 8 ? UC_X86_REG_RIP : UC_X86_REG_EIP,
                      &address));
    Instruction instruction;
    if (machine_decode(machine, address, &instruction) && !trust_is_undefined(&instruction))
        machine->stop =
            (Stop){STOP_UNTRUSTED, address, ZydisMnemonicGetString(instruction.decoded.mnemonic)};
    else
        machine_fault(machine, "bad instruction", 0);
}

static void run(Machine *machine, uint64_t entry) {
    Unicorn *unicorn = machine->backend_state;
    unicorn->edge = unicorn->counters;
    unicorn->edge_end = 0;
    unicorn->budget = machine->budget;
    // A 32-bit call starts with `fninit`.
    unicorn->x87_depth = machine->image->pointer_size == 4 ? 0 : X87_DEPTH_UNKNOWN;
    unicorn_unfaithful_mode = NULL;
    machine->mailbox->next = entry;
    resume(unicorn);
    machine->budget = unicorn->budget;
    if (G_UNLIKELY(unicorn_unfaithful_mode))
        machine->stop = (Stop){STOP_UNTRUSTED, entry, unicorn_unfaithful_mode};
    if (G_LIKELY(unicorn->waiting)) {
        unicorn->edge[1] += unicorn->edge[1] != UINT8_MAX;
        return;
    }
    if (machine->stop.kind == STOP_RETURNED && unicorn->status == UC_ERR_INSN_INVALID)
        note_refusal(unicorn);
    else if (machine->stop.kind == STOP_RETURNED)
        machine_fault(machine, "exception", 0);
    // A fault that is left pending would turn the next one into a double fault.
    check(uc_context_restore(unicorn->engine, unicorn->start_state));
    unicorn->tuning.sse_rounding = 0;
}

static void forget_code(Machine *machine, uint64_t address, size_t size) {
    enum { LONGEST_BLOCK = 2 * PAGE_BYTES };
    Unicorn *unicorn = machine->backend_state;
    if (address - unicorn->code >= unicorn->code_size)
        return;
    uint64_t end = MIN(address + size, unicorn->code + unicorn->code_size);
    stop_waiting(unicorn);
    alignment_forget(&unicorn->alignment, address, size);
    drop_translations(unicorn, address, end);
    uint64_t first = address - MIN(address - unicorn->code, LONGEST_BLOCK);
    memset(unicorn->blocks + (first - unicorn->code), 0, (end - first) * sizeof *unicorn->blocks);
}

static void protect(Machine *machine, uint64_t address, size_t size, int access) {
    Unicorn *unicorn = machine->backend_state;
    stop_waiting(unicorn);
#if HAS_FAST_STORES
    (void)address, (void)size, (void)access; // on_tlb_fill() looks them up
    check(uc_ctl_flush_tlb(unicorn->engine));
#else
    check(uc_mem_protect(unicorn->engine, address, size, access));
#endif
}

static void close_engine(Machine *machine) {
    Unicorn *unicorn = machine->backend_state;
    stop_waiting(unicorn);
    fiber_free(&unicorn->fiber);
    if (unicorn->start_state)
        check(uc_context_free(unicorn->start_state));
    check(uc_close(unicorn->engine));
    alignment_free(&unicorn->alignment);
    g_array_unref(unicorn->x87_blocks);
    g_free(unicorn->blocks);
    g_free(unicorn);
}

const Backend unicorn_backend = {start, run, forget_code, protect, close_engine, map_pages};

uint64_t machine_register(const Machine *machine, unsigned number) {
    static const int wide[] = {UC_X86_REG_RAX, UC_X86_REG_RCX, UC_X86_REG_RDX, UC_X86_REG_RBX,
                               UC_X86_REG_RSP, UC_X86_REG_RBP, UC_X86_REG_RSI, UC_X86_REG_RDI};
    static const int narrow[] = {UC_X86_REG_EAX, UC_X86_REG_ECX, UC_X86_REG_EDX, UC_X86_REG_EBX,
                                 UC_X86_REG_ESP, UC_X86_REG_EBP, UC_X86_REG_ESI, UC_X86_REG_EDI};
    int name = number >= 8                         ? UC_X86_REG_R8 + (int)number - 8
               : machine->image->pointer_size == 8 ? wide[number]
                                                   : narrow[number];
    uint64_t value = 0;
    check(uc_reg_read(((Unicorn *)machine->backend_state)->engine, name, &value));
    return value;
}

uint64_t machine_vector(const Machine *machine, unsigned number) {
    uint64_t halves[2] = {0};
    check(uc_reg_read(((Unicorn *)machine->backend_state)->engine, UC_X86_REG_XMM0 + (int)number,
                      halves));
    return halves[0];
}

const char *machine_unicorn_version(void) {
    return G_STRINGIFY(UC_API_MAJOR) "." G_STRINGIFY(UC_API_MINOR) "." G_STRINGIFY(UC_API_PATCH);
}

bool machine_unicorn_is_fast(void) {
    return HAS_FAST_STORES;
}
