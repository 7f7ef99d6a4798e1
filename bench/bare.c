#include "bench/bare.h"

#include "emu/machine/backend.h"
#include "emu/machine/unicorn_tuning.h"
#include "harness/schema/codec.h"

#include <time.h>
#include <unicorn/unicorn.h>

enum { REGISTER_ARGUMENTS = 6 };

typedef struct {
    uint64_t function, arguments[MAILBOX_LONG_ARGUMENTS];
} Call;

struct BareLoop {
    Original *original;
    const GPtrArray *cases;
    GPtrArray *calls; // for each case, a GArray of the Calls that returned
    const Backend *backend;
    uc_engine *engine; // NULL on the host CPU
    uint64_t halt;     // where its calls return to
    Tuning tuning;
};

static BareLoop *recording;

static void run_and_note(Machine *machine, uint64_t entry) {
    const Mailbox *mailbox = machine->mailbox;
    bool is_long = mailbox->function == recording->original->long_call;
    Call call = {is_long ? mailbox->arguments[0] : mailbox->function};
    memcpy(call.arguments, is_long ? mailbox->registers : mailbox->arguments,
           is_long ? sizeof call.arguments : sizeof mailbox->arguments);
    recording->backend->run(machine, entry);
    if (entry == machine->call_entry && mailbox->status == STATUS_RETURNED)
        g_array_append_val(recording->calls->pdata[recording->calls->len - 1], call);
}

static void note_calls(BareLoop *loop) {
    Original *original = loop->original;
    Backend noting = *loop->backend;
    noting.run = run_and_note;
    original->machine->backend = &noting;
    recording = loop;
    for (unsigned i = 0; i < loop->cases->len; i++) {
        g_ptr_array_add(loop->calls, g_array_new(false, false, sizeof(Call)));
        case_unpack(original->target, loop->cases->pdata[i], original->input);
        sf_original_run(original);
    }
    original->machine->backend = loop->backend;
}

static bool map_pages(void *engine, uint64_t address, size_t size, uint8_t *host, int access) {
    return uc_mem_map_ptr(engine, address, size, access, host) == UC_ERR_OK;
}

static void on_host_call(uc_engine *engine, uint32_t port, int size, uint32_t value,
                         void *context) {
    (void)engine, (void)size, (void)value;
    Machine *machine = context;
    if (port == GATE_HOST_CALL)
        machine->host_call(machine->host_context, machine->mailbox);
}

#if UC_API_MAJOR * 10000 + UC_API_MINOR * 100 + UC_API_PATCH >= 20102
static bool on_tlb_fill(uc_engine *engine, uint64_t page, uc_mem_type type, uc_tlb_entry *entry,
                        void *memory) {
    (void)engine, (void)type;
    *entry = (uc_tlb_entry){page, memory_access(memory, page)};
    return true;
}

static void speed_up_stores(uc_engine *engine, Memory *memory) {
    uc_hook hook;
    uc_ctl_tlb_mode(engine, UC_TLB_VIRTUAL);
    uc_hook_add(engine, &hook, UC_HOOK_TLB_FILL, (void *)on_tlb_fill, memory, 1, 0);
}
#else
static void speed_up_stores(uc_engine *engine, Memory *memory) {
    (void)engine, (void)memory; // the tuning has done what can be done
}
#endif

static uc_engine *open_engine(Machine *machine) {
    uc_engine *engine;
    uc_hook hook;
    if (uc_open(UC_ARCH_X86, UC_MODE_64, &engine) != UC_ERR_OK ||
        uc_ctl_set_cpu_model(engine, UC_CPU_X86_HASWELL) != UC_ERR_OK ||
        !memory_visit(&machine->memory, map_pages, engine))
        g_error("cannot set up the bare loop's Unicorn");
    speed_up_stores(engine, &machine->memory);
    uc_ctl_exits_enable(engine); // or each run would translate the block at `until` again
    uc_hook_add(engine, &hook, UC_HOOK_INSN, (void *)on_host_call, machine, 1, 0, UC_X86_INS_OUT);
    uc_reg_write(engine, UC_X86_REG_FS_BASE, &(uint64_t){MACHINE_THREAD});
    uc_reg_write(engine, UC_X86_REG_MXCSR, &(uint64_t){machine->mailbox->mxcsr});
    return engine;
}

BareLoop *bare_loop_new(Original *original, const GPtrArray *cases) {
    BareLoop *loop = g_new(BareLoop, 1);
    *loop = (BareLoop){original,
                       cases,
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                       original->machine->backend,
                       original->cpu == CPU_UNICORN ? open_engine(original->machine) : NULL,
                       machine_runtime_address(original->machine, "machine_halt")};
    loop->tuning.engine = loop->engine;
    note_calls(loop);
    return loop;
}

void bare_loop_free(BareLoop *loop) {
    g_clear_pointer(&loop->engine, uc_close);
    g_ptr_array_unref(loop->calls);
    g_free(loop);
}

static bool call_on_unicorn(BareLoop *loop, const Call *call) {
    static int registers[] = {UC_X86_REG_RDI, UC_X86_REG_RSI, UC_X86_REG_RDX, UC_X86_REG_RCX,
                              UC_X86_REG_R8,  UC_X86_REG_R9,  UC_X86_REG_RSP};
    enum { STACKED = MAILBOX_LONG_ARGUMENTS - REGISTER_ARGUMENTS };
    uint64_t *frame = (uint64_t *)loop->original->stack_top - 1 - STACKED;
    uint64_t stack = MACHINE_STACK_TOP - sizeof(uint64_t[1 + STACKED]);
    *frame = loop->halt;
    memcpy(frame + 1, call->arguments + REGISTER_ARGUMENTS, sizeof(uint64_t[STACKED]));
    void *values[] = {[REGISTER_ARGUMENTS] = &stack};
    for (int i = 0; i < REGISTER_ARGUMENTS; i++)
        values[i] = (void *)&call->arguments[i];
    uc_reg_write_batch(loop->engine, registers, values, G_N_ELEMENTS(registers));
    unicorn_tuning = machine_unicorn_is_fast() ? NULL : &loop->tuning;
    uc_err status = uc_emu_start(loop->engine, call->function, 0, 0, 0);
    unicorn_tuning = NULL;
    return status == UC_ERR_OK;
}

static bool call_on_cpu(const Call *call) {
    typedef uint64_t Word;
    typedef void Function(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
    const Word *words = call->arguments;
    ((Function *)call->function)(words[0], words[1], words[2], words[3], words[4], words[5],
                                 words[6], words[7], words[8], words[9], words[10], words[11]);
    return true;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double bare_loop_run(BareLoop *loop) {
    Original *original = loop->original;
    double seconds = 0;
    for (unsigned i = 0; i < loop->cases->len; i++) {
        const GArray *calls = loop->calls->pdata[i];
        case_unpack(original->target, loop->cases->pdata[i], original->input);
        sf_observation_clear(original->seen);
        double start = now();
        for (const Call *call = (Call *)calls->data; call < (Call *)calls->data + calls->len;
             call++)
            if (!(loop->engine ? call_on_unicorn(loop, call) : call_on_cpu(call)))
                return 0;
        seconds += now() - start;
    }
    return seconds;
}
