// What the host and guest code share. Read by C on both sides and by the assembler.
#pragma once

// Clear of every format's images, and below both 2 GiB and ASan's shadow memory.
#define MACHINE_STACK 0x60000000
#define MACHINE_STACK_SIZE 0x400000
#define MACHINE_STACK_TOP (MACHINE_STACK + MACHINE_STACK_SIZE)
#define MACHINE_MAILBOX 0x60501000
#define MACHINE_THREAD 0x60602000 // thread storage with the stack canary, then a descriptor table
#define MACHINE_IMPORT_TRAPS 0x50000000 // unmapped: each unknown import leads to a page here

#define MAILBOX_FUNCTION (MACHINE_MAILBOX + 0)
#define MAILBOX_RESULT (MACHINE_MAILBOX + 8)
#define MAILBOX_STATUS (MACHINE_MAILBOX + 16)
#define MAILBOX_HOST_STACK (MACHINE_MAILBOX + 24)
#define MAILBOX_HOST_FUNCTION (MACHINE_MAILBOX + 32)
#define MAILBOX_CONTROL_WORDS (MACHINE_MAILBOX + 40)
#define MAILBOX_NEXT (MACHINE_MAILBOX + 48)
#define MAILBOX_ARGUMENTS (MACHINE_MAILBOX + 56)
#define MAILBOX_REGISTERS (MACHINE_MAILBOX + 104)

#define MAILBOX_LONG_ARGUMENTS 12 // of a call that has them in `registers`

// Guest code reaches the host through `out` to one of these ports.
#define GATE_HOST_CALL 0
#define GATE_LEAVE 1

#define STATUS_RETURNED 0
#define STATUS_REQUESTED 1
#define STATUS_CLOBBERED 2 // a register that the callee must keep has changed
#define STATUS_RUNNING 3

#ifndef __ASSEMBLER__
#include <stdint.h>

typedef enum { CPU_UNICORN, CPU_NATIVE } Cpu;

typedef struct {
    uint64_t function, result, status, host_stack, host_function;
    uint32_t mxcsr, x87_control;
    uint64_t next; // where the guest goes on after GATE_LEAVE
    uint64_t arguments[6];
    uint64_t registers[16];
    uint64_t request, values[16]; // of machine_call_host(); the answer is values[0]
} Mailbox;

#ifdef GUEST
#define mailbox ((volatile Mailbox *)MACHINE_MAILBOX)
#ifdef __x86_64__
__attribute__((sysv_abi)) // on the host CPU it leads to the host's own code
#endif
void machine_call_host(void);
_Noreturn void machine_stop(void);
#endif
#endif
