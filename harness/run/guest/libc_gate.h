// What a call of the host's C library leaves in the mailbox's values, and finds there afterwards.
#pragma once

#include "slicefuzz/mailbox.h"

// Function number N is at libc_stubs + N * LIBC_STUB_SIZE.
enum { LIBC_STUB_SIZE = 16, LIBC_STUBS = 512 };
// The numbers of those that guest code calls.
enum { LIBC_MEMMOVE, LIBC_MEMSET, LIBC_STRLEN, LIBC_STRNCPY, LIBC_STRCHR, LIBC_STRCMP };
enum { LIBC_STRTOL = 80, LIBC_STRTOD };
enum { LIBC_RESUME = LIBC_STUBS }; // in place of a number: integers[0] is a callback's result

enum { LIBC_INTEGER_REGISTERS = 6, LIBC_REAL_REGISTERS = 8 };

typedef struct {
    uint32_t function;
    uint32_t float_control; // MXCSR on x86-64, or the x87's control word
    uint64_t stack;         // where the return address is
    uint64_t integers[LIBC_INTEGER_REGISTERS], reals[LIBC_REAL_REGISTERS]; // x86-64 only
} LibcRequest;

typedef enum { LIBC_RETURN, LIBC_RETURN_REAL, LIBC_CALL_BACK, LIBC_STOP } LibcAction;

typedef struct {
    uint32_t action;
    uint32_t popped; // i386 only: bytes of arguments
    uint64_t integer;
    uint64_t reals[2]; // xmm0 and xmm1, or a double for st0
    uint64_t callback, arguments[2];
} LibcReply;

// HOST_NUMBER: a quicker way to strtol and strtod, for a short text.
typedef struct {
    uint64_t text, number;
    int32_t base, is_real;
    int32_t length; // that was read, or -1 if the text needs the usual way
} LibcNumber;

_Static_assert(sizeof(LibcRequest) <= sizeof(Mailbox){0}.values, "the mailbox holds a call");
