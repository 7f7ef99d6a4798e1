// The printf functions that write to memory.
#include "harness/run/format.h"
#include "harness/run/libc_call.h"

enum { BYTES_PER_BLOCK = 16, BLOCKS_PER_ARGUMENT = 2 };

static uint64_t next_integer(void *context, unsigned size) {
    libc_charge(context, BLOCKS_PER_ARGUMENT);
    return libc_next_integer(context, size);
}

static double next_real(void *context) {
    libc_charge(context, BLOCKS_PER_ARGUMENT);
    return libc_next_real(context);
}

static const char *text_at(void *context, uint64_t address, size_t most) {
    return libc_read_text(context, address, most);
}

static const GString *print(LibcCall *call, uint64_t format_address) {
    const Libc *libc = call->libc;
    const char *format = libc_read_text(call, format_address, UINT64_MAX);
    libc_hold_time_limit(call);
    const char *refusal =
        format_append(g_string_truncate(libc->output, 0), format,
                      &(FormatArguments){next_integer, next_real, text_at, libc->long_size,
                                         libc->pointer_size, call});
    if (refusal) {
        g_string_printf(libc->output, "a format with %s", refusal);
        libc_refuse(call, g_intern_string(libc->output->str));
    }
    libc_charge(call, libc->output->len / BYTES_PER_BLOCK);
    return libc->output;
}

// What a text that does not fit leaves, and returns.
typedef enum { TRUNCATE_C99, TRUNCATE_MSVCRT, TRUNCATE_UCRT } Truncation;

static int print_to(LibcCall *call, uint64_t room, uint64_t format, Truncation rule) {
    const GString *text = print(call, format);
    int length = (int)text->len;
    if (!room && (rule == TRUNCATE_C99 || !WORD(0)))
        return length;
    size_t size = MIN(text->len + 1, room);
    char *to = memcpy(libc_write_output(call, 0, size), text->str, size);
    if (rule == TRUNCATE_MSVCRT)
        return text->len > room ? -1 : length;
    if (size)
        to[size - 1] = 0;
    return rule == TRUNCATE_UCRT && text->len >= room ? -2 : length;
}

static int print_bounded(LibcCall *call) {
    libc_check_room(call, WORD(1));
    return print_to(call, WORD(1), WORD(2), TRUNCATE_C99);
}

// All of UCRT's forms are inline calls of this one, which takes options first.
static int print_with_options(LibcCall *call) {
    enum { LEGACY_TERMINATION = 1, STANDARD_SNPRINTF = 2 };
    Truncation rule = WORD(0) & STANDARD_SNPRINTF    ? TRUNCATE_C99
                      : WORD(0) & LEGACY_TERMINATION ? TRUNCATE_MSVCRT
                                                     : TRUNCATE_UCRT;
    WORD(0) = WORD(1);
    return print_to(call, WORD(2), WORD(3), rule);
}

static int print_to_new_block(LibcCall *call) {
    const GString *text = print(call, WORD(1));
    uint64_t block = libc_allocate(call, text->len + 1);
    memcpy(libc_write(call, block, text->len + 1), text->str, text->len + 1);
    libc_write_integer(call, WORD(0), block, call->libc->pointer_size);
    return (int)text->len;
}

#define FUNCTIONS(F, ALSO)                                                                         \
    F(sprintf, "__mingw_sprintf", "pp", print_to(call, UINT64_MAX, WORD(1), TRUNCATE_C99))         \
    F(snprintf, "__mingw_snprintf", "ppp", print_bounded(call))                                    \
    F(_snprintf, "", "ppp", print_to(call, WORD(1), WORD(2), TRUNCATE_MSVCRT))                     \
    F(_scprintf, "", "p", print(call, WORD(0))->len)                                               \
    F(asprintf, "", "pp", print_to_new_block(call))                                                \
    F(__stdio_common_vsprintf, "", "qppp_v", print_with_options(call))                             \
    ALSO(sprintf, "vsprintf __mingw_vsprintf", "ppv")                                              \
    ALSO(sprintf, "__sprintf_chk", "p_op")                                                         \
    ALSO(sprintf, "__vsprintf_chk", "p_opv")                                                       \
    ALSO(snprintf, "vsnprintf __mingw_vsnprintf", "pppv")                                          \
    ALSO(snprintf, "__snprintf_chk", "pp_op")                                                      \
    ALSO(snprintf, "__vsnprintf_chk", "pp_opv")                                                    \
    ALSO(_snprintf, "_vsnprintf", "pppv")                                                          \
    ALSO(_scprintf, "_vscprintf", "pv")                                                            \
    ALSO(asprintf, "vasprintf", "ppv")                                                             \
    ALSO(asprintf, "__asprintf_chk", "p_p")                                                        \
    ALSO(asprintf, "__vasprintf_chk", "p_pv")

LIBC_TABLE(libc_printf_functions, FUNCTIONS);
