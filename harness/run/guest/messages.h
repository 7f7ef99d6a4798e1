// What the guest's message functions leave in the mailbox's values.
#pragma once

#include "slicefuzz/mailbox.h"

enum { MESSAGE_INTEGER_REGISTERS = 5, MESSAGE_REAL_REGISTERS = 8 };

typedef struct {
    uint64_t code, format;
    uint64_t stack; // where the arguments go on after the registers
    // System V x86-64 only. An error's code leaves one integer register fewer.
    uint64_t integers[MESSAGE_INTEGER_REGISTERS];
    union {
        double value;
        uint64_t bits;
    } reals[MESSAGE_REAL_REGISTERS];
} MessageCall;

_Static_assert(sizeof(MessageCall) <= sizeof(Mailbox){0}.values, "the mailbox holds a call");
