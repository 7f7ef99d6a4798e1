// The guest's half of harness/run/libc.c: it passes a call's registers to the host, and back.
#include "harness/run/guest/libc_gate.h"

#include "slicefuzz/guest.h"

#define request ((volatile LibcRequest *)mailbox->values)
#define reply ((volatile LibcReply *)mailbox->values)

#define PLACE(type, member)                                                                        \
    [member] "i"(MACHINE_MAILBOX + offsetof(Mailbox, values) + offsetof(type, member))
#define REQUEST_PLACES                                                                             \
    PLACE(LibcRequest, float_control), PLACE(LibcRequest, stack), PLACE(LibcRequest, integers),    \
        PLACE(LibcRequest, reals)
#define REPLY_PLACES                                                                               \
    PLACE(LibcReply, action), PLACE(LibcReply, popped), PLACE(LibcReply, integer),                 \
        PLACE(LibcReply, reals)

__attribute__((used)) static void libc_ask_host(void) {
    for (;;) {
        guest_ask_host(HOST_LIBC);
        if (reply->action == LIBC_STOP)
            machine_stop();
        if (reply->action != LIBC_CALL_BACK)
            return;
        int (*compare)(uintptr_t, uintptr_t) = (void *)(uintptr_t)reply->callback;
        request->integers[0] = compare(reply->arguments[0], reply->arguments[1]);
        request->function = LIBC_RESUME;
    }
}

#ifdef _WIN64
#define INTEGER_REGISTERS "rcx, rdx, r8, r9"
#define REAL_REGISTERS "0, 1, 2, 3"
#else
#define INTEGER_REGISTERS "rdi, rsi, rdx, rcx, r8, r9"
#define REAL_REGISTERS "0, 1, 2, 3, 4, 5, 6, 7"
#endif

__attribute__((naked, used)) static void libc_enter(void) {
#ifdef __x86_64__
    __asm__("stmxcsr %c[float_control]\n"
            "mov %%rsp, %c[stack]\n"
            ".set .Lslot, %c[integers]\n"
            ".irp register, " INTEGER_REGISTERS "\n"
            "mov %%\\register, .Lslot\n"
            ".set .Lslot, .Lslot + 8\n"
            ".endr\n"
            ".irp number, " REAL_REGISTERS "\n"
            "movq %%xmm\\number, %c[reals] + 8 * \\number\n"
            ".endr" ::REQUEST_PLACES);
    __asm__("sub $40, %%rsp\n" // with Windows' home space
            "call libc_ask_host\n"
            "add $40, %%rsp\n"
            "mov %c[integer], %%rax\n"
            "movq %c[reals], %%xmm0\n"
            "movq %c[reals] + 8, %%xmm1\n"
            "ret" ::REPLY_PLACES);
#else
    __asm__("fnstcw %c[float_control]\n"
            "mov %%esp, %c[stack]" ::REQUEST_PLACES);
    __asm__("sub $12, %%esp\n"
            "call libc_ask_host\n"
            "add $12, %%esp\n"
            "cmpl %[real], %c[action]\n"
            "jne 1f\n"
            "fldl %c[reals]\n"
            "1: mov %c[integer], %%eax\n"
            "mov %c[integer] + 4, %%edx\n"
            "pop %%ecx\n"
            "add %c[popped], %%esp\n"
            "jmp *%%ecx" ::REPLY_PLACES,
            [real] "i"(LIBC_RETURN_REAL));
#endif
}

// Apart from the other code, since Unicorn chains jumps only within a page.
__attribute__((naked, aligned(LIBC_STUB_SIZE), section(".stubs"))) void libc_stubs(void) {
    __asm__(".set .Lnumber, 0\n"
            ".rept %c[count]\n"
            "movl $.Lnumber, %c[function]\n"
            "jmp libc_enter\n"
            ".balign %c[size]\n"
            ".set .Lnumber, .Lnumber + 1\n"
            ".endr" ::PLACE(LibcRequest, function),
            [count] "i"(LIBC_STUBS), [size] "i"(LIBC_STUB_SIZE));
}

// Its callers expect every register to be kept. All of the guest's stack is mapped already.
__attribute__((naked)) void libc_probe_stack(void) {
    __asm__("ret");
}
