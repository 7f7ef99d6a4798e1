// The host CPU as a back end: guest memory is mapped a second time, at the guest's own addresses.
#include "emu/base/float_control.h"
#include "emu/base/guard.h"
#include "emu/machine/backend.h"

#include <asm/prctl.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    // A call's time limit follows its budget.
    SHORTEST_MILLISECONDS = 200,
    LONGEST_MILLISECONDS = 20000,
    BLOCKS_PER_MILLISECOND = 50000,
    GUEST_GIGABYTES = 8, // all guest code lies below, and all of the host's above
};

typedef struct {
    void (*enter)(uint64_t entry);
    uint64_t entry;
    Machine *machine;
    unsigned reserved; // regions whose addresses this machine holds
} Native;

static Machine *running;

// Traps system calls by where they come from. libseccomp cannot test the instruction pointer.
static bool block_guest_system_calls(void) {
    static bool blocked;
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_X86_64, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, GUEST_GIGABYTES / 4, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
    };
    struct sock_fprog program = {G_N_ELEMENTS(filter), filter};
    blocked = blocked || (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    return blocked;
}

_Static_assert(ACCESS_READ == PROT_READ && ACCESS_WRITE == PROT_WRITE &&
                   ACCESS_EXECUTE == PROT_EXEC,
               "access bits go to mprotect as they are");

static bool map_pages(void *context, uint64_t address, size_t size, uint8_t *host, int access) {
    (void)context;
    return mremap(host, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)address) != MAP_FAILED &&
           mprotect((void *)address, size, access) == 0;
}

static void on_host_call(void) {
    running->host_call(running->host_context, running->mailbox);
}

bool native_reserve(uint64_t address, size_t size) {
    return address + size <= (uint64_t)GUEST_GIGABYTES << 30 &&
           mmap((void *)address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
                -1, 0) != MAP_FAILED;
}

static bool reserve_addresses(Native *native, GError **error) {
    const Memory *memory = &native->machine->memory;
    for (; native->reserved < memory->count; native->reserved++) {
        const Region *region = &memory->regions[native->reserved];
        if (!native_reserve(region->address, region->size))
            return sf_error_set(error, "the host CPU cannot have address 0x%" G_GINT64_MODIFIER "x",
                                region->address);
    }
    return true;
}

static bool start(Machine *machine, GError **error) {
    Native *native = machine->backend_state = g_new0(Native, 1);
    native->machine = machine;
#ifndef __x86_64__
    return sf_error_set(error, "--cpu native needs an x86-64 host");
#endif
    if (machine->image->pointer_size != 8)
        return sf_error_set(error, "--cpu native runs 64-bit images only");
    if (!reserve_addresses(native, error))
        return false;
    if (!memory_visit(&machine->memory, map_pages, NULL))
        return sf_error_set(error, "cannot map it for the host CPU: %s", g_strerror(errno));
    // Linux programs leave gs unused.
    if (machine->image->format == IMAGE_PE && syscall(SYS_arch_prctl, ARCH_SET_GS, MACHINE_THREAD))
        return sf_error_set(error, "the host CPU cannot have Windows' thread block: %s",
                            g_strerror(errno));
    if (!block_guest_system_calls())
        return sf_error_set(error, "cannot block its system calls: %s", g_strerror(errno));
    // Each gate's `out` goes, and so does the `ret` after that of a host call.
    const uint8_t no_operation[] = {0x90, 0x90, 0x90};
    machine_patch(machine, machine_runtime_address(machine, "machine_leave_gate"), no_operation, 2);
    machine_patch(machine, machine_runtime_address(machine, "machine_call_host"), no_operation, 3);
    // The CPU is slow with a cache line that it reaches by two addresses.
    machine->mailbox = (Mailbox *)MACHINE_MAILBOX;
    machine->stack_top = (uint8_t *)MACHINE_STACK_TOP;
    machine->mailbox->next = machine_runtime_address(machine, "machine_native_exit");
    machine->mailbox->host_function = (uintptr_t)on_host_call;
    native->enter = (void (*)(uint64_t))machine_runtime_address(machine, "machine_native_entry");
    return true;
}

static void enter(void *context) {
    const Native *native = context;
    if (G_UNLIKELY(native->machine->rounding)) // the port and the harness share the CPU's own
        float_control_set(float_control_rounded(FLOAT_CONTROL_DEFAULT, native->machine->rounding));
    native->enter(native->entry);
}

static void run(Machine *machine, uint64_t entry) {
    Native *native = machine->backend_state;
    native->entry = entry;
    running = machine;
    int end = guard_run(enter, native,
                        CLAMP(machine->budget / BLOCKS_PER_MILLISECOND, SHORTEST_MILLISECONDS,
                              LONGEST_MILLISECONDS));
    float_control_take();
    if (end == GUARD_HUNG)
        machine->stop = (Stop){STOP_BUDGET, 0, NULL};
    else if (end == SIGSYS)
        machine->stop = (Stop){STOP_UNTRUSTED, guard_fault_address(), "syscall"};
    else if (end != GUARD_RETURNED)
        machine_fault(machine, g_strsignal(end), guard_fault_address());
}

static void forget_code(Machine *machine, uint64_t address, size_t size) {
    (void)machine, (void)address, (void)size; // x86 keeps its instruction cache coherent
}

static void protect(Machine *machine, uint64_t address, size_t size, int access) {
    (void)machine;
    if (mprotect((void *)address, size, access) != 0)
        g_error("cannot protect guest memory: %s", g_strerror(errno));
}

static void unmap(Machine *machine) {
    Native *native = machine->backend_state;
    for (unsigned i = 0; i < native->reserved; i++)
        munmap((void *)machine->memory.regions[i].address, machine->memory.regions[i].size);
    g_free(native);
}

static void hold_time_limit(bool held) {
    sigset_t tick; // the signal of guard_run()'s timer
    sigemptyset(&tick);
    sigaddset(&tick, SIGRTMIN);
    pthread_sigmask(held ? SIG_BLOCK : SIG_UNBLOCK, &tick, NULL);
}

const Backend native_backend = {start, run,       forget_code,    protect,
                                unmap, map_pages, hold_time_limit};
