// One call of the served C library, and its checked ways into guest memory. Where the guest's own
// access would fault, or the budget runs out, these end the run and do not return.
#pragma once

#include "emu/base/fiber.h"
#include "emu/machine/machine.h"
#include "harness/run/guest/libc_gate.h"
#include "harness/run/libc_heap.h"
#include "slicefuzz/guest.h"

#include <setjmp.h>

// The end of the heap's range: a page with errno, then the tables of libc_ctype.c.
#define LIBC_TABLES (GUEST_HEAP + GUEST_HEAP_SIZE - 4UL * PAGE_BYTES)
#define LIBC_ERRNO (LIBC_TABLES - PAGE_BYTES / 2)

enum { LIBC_MAX_ARGUMENTS = 6, LIBC_MAX_DEPTH = 4 };

typedef struct Libc Libc;

// The arguments that are left, as va_arg would find them.
typedef struct {
    uint32_t integer_offset, real_offset; // among the registers
    uint64_t stack;
    uint64_t saved_registers; // where the guest has them, or 0 if they are the request's
} LibcArguments;

typedef enum { CALL_IDLE, CALL_RUNNING, CALL_WAITING, CALL_ABANDONED } CallState;

typedef struct {
    Libc *libc;
    Machine *machine;
    LibcRequest request;
    LibcReply reply;
    LibcArguments rest;
    union {
        uint64_t word;
        int64_t integer;
        double real;
        float single;
    } arguments[LIBC_MAX_ARGUMENTS];
    uint64_t object_size; // that a fortified form gives for its first argument, or UINT64_MAX
    GPtrArray *buffers;   // freed when the call ends
    // It runs on a stack of its own, where it can wait for a callback.
    Fiber fiber;
    CallState state;
    int callback_result;
    sigjmp_buf escape;
} LibcCall;

struct Libc {
    Machine *machine;
    unsigned pointer_size, long_size;
    bool is_win64, is_mapped;
    Heap heap;
    int32_t *error_number;
    uint64_t next_token; // strtok's
    GString *output;     // printf's
    bool holds_time_limit;
    unsigned depth; // calls that have not ended
    LibcCall calls[LIBC_MAX_DEPTH];
};

// A signature has a letter for each parameter:
//   p  a pointer or a size_t   i  an int   l  a long   q  64 bits   f  a float   d  a double
// These are not put in `arguments`:
//   o  the object size of a fortified form   v  a va_list, which has the rest   _  one to pass over
typedef struct {
    const char *names; // with a space between them
    const char *signature;
    void (*serve)(LibcCall *call);
} LibcFunction;

// Each ends with a row of NULLs.
extern const LibcFunction libc_text_functions[], libc_number_functions[], libc_ctype_functions[],
    libc_math_functions[], libc_printf_functions[], libc_scanf_functions[], libc_stdlib_functions[];

// A list is a macro of rows: F(name, other names, signature, result) defines a function, and
// ALSO(name, names, signature) gives it more names, with other parameters around the same ones.
#define LIBC_DEFINE(name, names, signature, ...)                                                   \
    static void serve_##name(LibcCall *call) {                                                     \
        _Generic((__VA_ARGS__), float                                                              \
                 : libc_return_float, double                                                       \
                 : libc_return_double, default                                                     \
                 : libc_return_integer)(call, (__VA_ARGS__));                                      \
    }
#define LIBC_ROW(name, names, signature, ...) {#name " " names, signature, serve_##name},
#define LIBC_ALSO_ROW(name, names, signature) {names, signature, serve_##name},
#define LIBC_NOTHING(...)
#define LIBC_TABLE(table, LIST)                                                                    \
    LIST(LIBC_DEFINE, LIBC_NOTHING)                                                                \
    const LibcFunction table[] = {LIST(LIBC_ROW, LIBC_ALSO_ROW){NULL}}

#define WORD(n) (call->arguments[n].word)
#define INT(n) ((int)call->arguments[n].integer)
#define LONG(n) (call->arguments[n].integer)
#define REAL(n) (call->arguments[n].real)
#define SINGLE(n) (call->arguments[n].single)

void libc_return_integer(LibcCall *call, uint64_t value);
void libc_return_double(LibcCall *call, double value);
void libc_return_float(LibcCall *call, float value);

// Fills `arguments` from the request.
void libc_read_arguments(LibcCall *call, const char *signature);
uint64_t libc_next_integer(LibcCall *call, unsigned size);
double libc_next_real(LibcCall *call);

_Noreturn uint64_t libc_fault(LibcCall *call, const char *reason, uint64_t address);
// Makes the case inconclusive: "WHAT cannot be emulated faithfully".
_Noreturn void libc_refuse(LibcCall *call, const char *what);
void libc_charge(LibcCall *call, uint64_t blocks);
void libc_charge_bytes(LibcCall *call, uint64_t size);

// Must come before anything that uses the host's heap, which the time limit could cut short.
void libc_hold_time_limit(LibcCall *call);
// Zeroed memory that lasts until the call ends.
void *libc_buffer(LibcCall *call, size_t size);

const void *libc_read(LibcCall *call, uint64_t address, uint64_t size);
uint64_t libc_read_integer(LibcCall *call, uint64_t address, unsigned size);
// A text and its NUL, or the first `most` bytes of a longer one.
const char *libc_read_text(LibcCall *call, uint64_t address, uint64_t most);
// Looks ahead at a text, to learn how much of it to read. This is no access: the text seems to end
// where the guest could read no further.
const char *libc_peek_text(LibcCall *call, uint64_t address, uint64_t most);
// How many of `most` bytes the guest could read.
uint64_t libc_readable(LibcCall *call, uint64_t address, uint64_t most);

// The place for `size` bytes that the caller is about to write.
void *libc_write(LibcCall *call, uint64_t address, uint64_t size);
void libc_write_integer(LibcCall *call, uint64_t address, uint64_t value, unsigned size);
// Faults if a fortified form's first argument has less room.
void libc_check_room(LibcCall *call, uint64_t size);
// Writes at `offset` in the first argument, within its room.
void *libc_write_output(LibcCall *call, uint64_t offset, uint64_t size);

// Must come before the guest is given an address in the heap's range. Each mapping slows Unicorn
// down a little, and most targets need none of these.
void libc_map(Libc *libc);
void libc_pass_errno(const Libc *libc);
void libc_read_short_number(const Libc *libc, LibcNumber *asked);

uint64_t libc_allocate(LibcCall *call, uint64_t size);

// Calls guest code. Once the case has ended without an answer, this returns 0 at once.
int libc_call_back(LibcCall *call, uint64_t function, uint64_t first, uint64_t second);

// The tables that a program's own code reads: libc_ctype.c.
void libc_fill_tables(const Libc *libc);
// Returns an address of the library's own data, which the guest can then read.
uint64_t libc_data(LibcCall *call, uint64_t address);
bool libc_is_in_tables(uint64_t address);
// The address of an imported variable, or 0.
uint64_t libc_variable(Libc *libc, const char *name);
