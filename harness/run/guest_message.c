#include "harness/run/guest_message.h"

#include "harness/run/guest/messages.h"
#include "harness/schema/message.h"

// The arguments that are left, as va_arg would find them.
typedef struct {
    const Machine *machine;
    Observation *seen;
    const MessageCall *call;
    unsigned integers, integer_registers, reals, real_registers;
    uint64_t stack;
} Arguments;

static uint64_t next_word(Arguments *arguments, bool real, size_t size) {
    if (real && arguments->reals < arguments->real_registers)
        return arguments->call->reals[arguments->reals++].bits;
    if (!real && arguments->integers < arguments->integer_registers)
        return arguments->call->integers[arguments->integers++];
    const uint8_t *bytes = memory_at(&arguments->machine->memory, arguments->stack, size);
    arguments->stack += MAX(size, arguments->machine->image->pointer_size);
    uint64_t word = 0;
    if (bytes)
        memcpy(&word, bytes, size);
    else
        message_refuse(arguments->seen, "arguments beyond the stack");
    return word;
}

static void read_arguments(void *context, const char *kinds, Argument *argument) {
    Arguments *arguments = context;
    const Machine *machine = arguments->machine;
    for (; *kinds; kinds++, argument++) {
        bool is_wide = *kinds == ARGUMENT_REAL || *kinds == ARGUMENT_LONG_LONG ||
                       *kinds == ARGUMENT_UNSIGNED_LONG_LONG;
        size_t size = is_wide ? sizeof(uint64_t)
                      : *kinds == ARGUMENT_TEXT || *kinds == ARGUMENT_ADDRESS
                          ? machine->image->pointer_size
                          : machine_long_size(machine);
        uint64_t word = next_word(arguments, *kinds == ARGUMENT_REAL, size);
        memcpy(argument, &word, sizeof word);
        if (*kinds == ARGUMENT_TEXT)
            argument->text =
                word ? memory_text(&machine->memory, word) : "(null)"; // as printf has it
        else
            message_check_width(arguments->seen, *kinds, word, size);
    }
}

bool guest_message_observe(const Machine *machine, bool is_error, Observation *seen) {
    const MessageCall *call = (const MessageCall *)machine->mailbox->values;
    Arguments arguments = {machine, seen, call, .stack = call->stack};
    if (machine->image->pointer_size == 8 && !machine_is_win64(machine->image)) {
        arguments.integer_registers = MESSAGE_INTEGER_REGISTERS - is_error;
        arguments.real_registers = MESSAGE_REAL_REGISTERS;
    }
    return observe_formatted(seen, is_error ? EVENT_ERROR : EVENT_MESSAGE, (int32_t)call->code,
                             memory_text(&machine->memory, call->format), read_arguments,
                             &arguments);
}
