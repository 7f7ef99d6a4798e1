// Guest code in place of an image's functions for messages and errors. The host reads the format.
#include "harness/run/guest/messages.h"

#include "slicefuzz/guest.h"

#define call ((volatile MessageCall *)mailbox->values)

// Past the saved frame pointer and the return address.
#define STACKED_ARGUMENTS ((uintptr_t *)__builtin_frame_address(0) + 2)

#ifdef _WIN64
// va_start puts the registers in their home space, just below the other arguments.
#define REST ...
#define PASS_REST(named)                                                                           \
    do {                                                                                           \
        __builtin_va_list rest;                                                                    \
        __builtin_va_start(rest, format);                                                          \
        call->stack = (uintptr_t)rest;                                                             \
    } while (0)
#elif defined __x86_64__
// Naming the argument registers is cheaper than va_start, which stores whole vectors.
#define REST                                                                                       \
    uint64_t i0, uint64_t i1, uint64_t i2, uint64_t i3, uint64_t i4, double r0, double r1,         \
        double r2, double r3, double r4, double r5, double r6, double r7
#define PASS_REST(named)                                                                           \
    do {                                                                                           \
        call->stack = (uintptr_t)STACKED_ARGUMENTS;                                                \
        call->integers[0] = i0, call->integers[1] = i1, call->integers[2] = i2;                    \
        call->integers[3] = i3;                                                                    \
        if ((named) == 1)                                                                          \
            call->integers[4] = i4;                                                                \
        call->reals[0].value = r0, call->reals[1].value = r1, call->reals[2].value = r2;           \
        call->reals[3].value = r3, call->reals[4].value = r4, call->reals[5].value = r5;           \
        call->reals[6].value = r6, call->reals[7].value = r7;                                      \
    } while (0)
#else
#define REST ...
#define PASS_REST(named) (call->stack = (uintptr_t)(STACKED_ARGUMENTS + (named)))
#endif

static inline void report(uint32_t request, int32_t code, const char *format) {
    call->code = code;
    call->format = (uintptr_t)format;
    guest_ask_host(request);
}

void guest_print(const char *format, REST) {
    PASS_REST(1);
    report(HOST_MESSAGE, CHANNEL_CONSOLE, format);
}

void guest_developer_print(const char *format, REST) {
    PASS_REST(1);
    report(HOST_MESSAGE, CHANNEL_DEVELOPER, format);
}

void guest_error(int32_t code, const char *format, REST) {
    PASS_REST(2);
    report(HOST_ERROR, code, format);
    machine_stop();
}
