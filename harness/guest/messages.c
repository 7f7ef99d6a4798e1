// Guest code in place of Com_Printf, Com_DPrintf and Com_Error. The host reads the format.
#include "harness/guest/guest.h"
#include "slicefuzz_port.h"

// values[0] is the code, [1] the format, and the rest are where the host finds the arguments.
#ifdef __x86_64__
// Naming the argument registers is much cheaper than va_start, which stores all fourteen.
#define REST                                                                                       \
    uint64_t first, uint64_t second, uint64_t third, uint64_t fourth, double x, double y, double z
#define PASS_REST(last)                                                                            \
    do {                                                                                           \
        volatile uint64_t *values = mailbox->values;                                               \
        volatile double *reals = (volatile double *)(values + 6);                                  \
        values[2] = first, values[3] = second, values[4] = third, values[5] = fourth;              \
        reals[0] = x, reals[1] = y, reals[2] = z;                                                  \
    } while (0)
#else
#define REST ...
#define PASS_REST(last)                                                                            \
    do {                                                                                           \
        __builtin_va_list rest;                                                                    \
        __builtin_va_start(rest, last);                                                            \
        mailbox->values[2] = (uintptr_t)rest;                                                      \
        __builtin_va_end(rest);                                                                    \
    } while (0)
#endif

static inline void report(uint32_t request, int32_t code, const char *format) {
    mailbox->values[0] = code;
    mailbox->values[1] = (uintptr_t)format;
    guest_ask_host(request);
}

void guest_print(const char *format, REST) {
    PASS_REST(format);
    report(HOST_MESSAGE, SF_CONSOLE, format);
}

void guest_developer_print(const char *format, REST) {
    PASS_REST(format);
    report(HOST_MESSAGE, SF_DEVELOPER, format);
}

void guest_error(int32_t code, const char *format, REST) {
    PASS_REST(format);
    report(HOST_ERROR, code, format);
    machine_stop();
}
