// The way into and out of guest code. Unicorn and the host CPU run the same instructions, but for
// the two gates, which the native back end turns into no-ops.
#include "slicefuzz/mailbox.h"

#define KEPT 0x5eed5eed // in each register that a callee must keep

.macro function name
    .globl \name
    .type \name, @function
\name:
.endm

.macro leave_gate
function machine_leave_gate
    out %al, $GATE_LEAVE
    jmp *MAILBOX_NEXT
.endm

.macro leave_with status
    movl $\status, MAILBOX_STATUS
    jmp machine_leave_gate
.endm

    .text
#ifdef __x86_64__

#define REGISTERS rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define KEPT_REGISTERS rbx, rbp, r12, r13, r14, r15

function machine_native_entry // (entry)
    .irp register, KEPT_REGISTERS
    push %\register
    .endr
    mov %rsp, MAILBOX_HOST_STACK
    jmp *%rdi

function machine_resume_entry
    .set slot, MAILBOX_REGISTERS
    .irp register, REGISTERS
    mov slot, %\register
    .set slot, slot + 8
    .endr
    jmp *MAILBOX_FUNCTION

function machine_stop_site // called from the site
    popq MAILBOX_RESULT
    .set slot, MAILBOX_REGISTERS
    .irp register, REGISTERS
    mov %\register, slot
    .set slot, slot + 8
    .endr
    leave_with STATUS_REQUESTED

function machine_call_entry
    mov $MACHINE_STACK_TOP, %esp
    .set slot, MAILBOX_ARGUMENTS
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    mov slot, %\register
    .set slot, slot + 8
    .endr
    .set kept, KEPT
    .irp register, KEPT_REGISTERS, rax, r10, r11
    mov $kept, %\register
    .set kept, kept + 1
    .endr
    call *MAILBOX_FUNCTION
    mov %rax, MAILBOX_RESULT
    lea -MACHINE_STACK_TOP(%rsp), %rax
    .set kept, KEPT
    .irp register, KEPT_REGISTERS
    xor $kept, %\register
    or %\register, %rax
    .set kept, kept + 1
    .endr
    neg %rax
    sbb %eax, %eax
    and $STATUS_CLOBBERED, %eax
    mov %eax, MAILBOX_STATUS
    leave_gate

function machine_native_exit
    mov MAILBOX_HOST_STACK, %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
    .endr
    ret

function machine_next_counts // a table, by which a counter saturates without a change of flags
    .set count, 1
    .rept 255
    .byte count
    .set count, count + 1
    .endr
    .byte 255

#else

#define KEPT_REGISTERS ebx, ebp, esi, edi

function machine_call_entry
    mov $MACHINE_STACK_TOP - 8, %esp
    fninit
    fldcw MAILBOX_CONTROL_WORDS + 4
    .irp argument, 5, 4, 3, 2, 1, 0
    pushl MAILBOX_ARGUMENTS + 8 * \argument
    .endr
    .set kept, KEPT
    .irp register, KEPT_REGISTERS, eax, ecx, edx
    mov $kept, %\register
    .set kept, kept + 1
    .endr
    call *MAILBOX_FUNCTION
    mov %eax, MAILBOX_RESULT
    lea 32 - MACHINE_STACK_TOP(%esp), %eax
    .set kept, KEPT
    .irp register, KEPT_REGISTERS
    xor $kept, %\register
    or %\register, %eax
    .set kept, kept + 1
    .endr
    neg %eax
    sbb %eax, %eax
    and $STATUS_CLOBBERED, %eax
    mov %eax, MAILBOX_STATUS
    leave_gate

#endif

function machine_reset_entry
    cld
    fninit
    fldcw MAILBOX_CONTROL_WORDS + 4
    ldmxcsr MAILBOX_CONTROL_WORDS
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    xorps %xmm\number, %xmm\number
    .endr
#ifdef __x86_64__
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    xorps %xmm\number, %xmm\number
    .endr
#endif
    leave_with STATUS_RETURNED

function machine_stop
    leave_with STATUS_REQUESTED

function machine_halt
    hlt

function machine_call_host
    out %al, $GATE_HOST_CALL
    ret
    jmp *MAILBOX_HOST_FUNCTION

    .section .note.GNU-stack, "", @progbits
