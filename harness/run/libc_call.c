#include "harness/run/libc_call.h"

#include <errno.h>

enum {
    BYTES_PER_BLOCK = 1024, // of the budget
    WIDEST_ACCESS = 16,     // that a tracer expects of a read
    // A System V va_list's offsets into its saved registers.
    INTEGERS_END = 8 * LIBC_INTEGER_REGISTERS,
    REALS_END = INTEGERS_END + 16 * LIBC_REAL_REGISTERS,
    WIN64_REGISTERS_END = 8 * 4,
};

static _Noreturn void stop(LibcCall *call) {
    call->reply.action = LIBC_STOP;
    siglongjmp(call->escape, true);
}

uint64_t libc_fault(LibcCall *call, const char *reason, uint64_t address) {
    machine_set_stop(call->machine, (Stop){STOP_FAULT, address, reason});
    stop(call);
}

void libc_refuse(LibcCall *call, const char *what) {
    machine_set_stop(call->machine, (Stop){STOP_UNTRUSTED, 0, what});
    stop(call);
}

void libc_charge(LibcCall *call, uint64_t blocks) {
    if (!blocks || (call->machine->budget -= (int64_t)blocks) >= 0)
        return;
    machine_set_stop(call->machine, (Stop){STOP_BUDGET});
    stop(call);
}

void libc_charge_bytes(LibcCall *call, uint64_t size) {
    libc_charge(call, size / BYTES_PER_BLOCK);
}

void libc_hold_time_limit(LibcCall *call) {
    if (!call->libc->holds_time_limit)
        machine_hold_time_limit(call->machine, true);
    call->libc->holds_time_limit = true;
}

void *libc_buffer(LibcCall *call, size_t size) {
    libc_hold_time_limit(call);
    void *buffer = g_malloc0(size);
    g_ptr_array_add(call->buffers, buffer);
    return buffer;
}

static uint8_t *checked(LibcCall *call, uint64_t address, uint64_t size, int access) {
    static uint8_t nothing[1];
    if (!size)
        return nothing;
    const Memory *memory = &call->machine->memory;
    uint64_t allowed = memory_extent(memory, address, size, access);
    if (allowed < size)
        libc_fault(call, access == ACCESS_READ ? "bad read" : "bad write", address + allowed);
    libc_charge_bytes(call, size);
    return memory_at(memory, address, size);
}

const void *libc_read(LibcCall *call, uint64_t address, uint64_t size) {
    const uint8_t *bytes = checked(call, address, size, ACCESS_READ);
    const Tracer *tracer = &call->machine->tracer;
    if (G_LIKELY(!tracer->read))
        return bytes;
    // A tracer may change the bytes for the length of one read, a text's NUL among them.
    uint8_t *copy = libc_buffer(call, size + 1);
    for (uint64_t done = 0; done < size; done += WIDEST_ACCESS) {
        unsigned part = MIN(size - done, WIDEST_ACCESS);
        tracer->read(tracer->context, address + done, part);
        memcpy(copy + done, bytes + done, part);
    }
    return copy;
}

uint64_t libc_read_integer(LibcCall *call, uint64_t address, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, libc_read(call, address, size), size);
    return value;
}

uint64_t libc_readable(LibcCall *call, uint64_t address, uint64_t most) {
    return memory_extent(&call->machine->memory, address, most, ACCESS_READ);
}

// Up to a NUL, a byte that cannot be read, or `most`.
static uint64_t text_length(LibcCall *call, uint64_t address, uint64_t most) {
    const char *text = (const char *)memory_at(&call->machine->memory, address, 0);
    uint64_t length = 0;
    for (uint64_t window = PAGE_BYTES;; window *= 2) {
        uint64_t readable = libc_readable(call, address, MIN(window, most));
        if (readable)
            length += strnlen(text + length, readable - length);
        if (length < window)
            break;
    }
    libc_charge_bytes(call, length);
    return length;
}

const char *libc_read_text(LibcCall *call, uint64_t address, uint64_t most) {
    uint64_t length = text_length(call, address, most);
    return libc_read(call, address, length + (length < most));
}

const char *libc_peek_text(LibcCall *call, uint64_t address, uint64_t most) {
    uint64_t length = text_length(call, address, most);
    if (!length)
        return "";
    const char *text = (const char *)memory_at(&call->machine->memory, address, 0);
    return length == most || libc_readable(call, address, length + 1) > length
               ? text
               : memcpy(libc_buffer(call, length + 1), text, length);
}

void *libc_write(LibcCall *call, uint64_t address, uint64_t size) {
    uint8_t *bytes = checked(call, address, size, ACCESS_WRITE);
    const Tracer *tracer = &call->machine->tracer;
    if (tracer->write && size)
        tracer->write(tracer->context, address, size);
    return bytes;
}

void libc_write_integer(LibcCall *call, uint64_t address, uint64_t value, unsigned size) {
    memcpy(libc_write(call, address, size), &value, size);
}

void libc_check_room(LibcCall *call, uint64_t size) {
    if (size > call->object_size)
        libc_fault(call, "buffer overflow", WORD(0) + call->object_size);
}

void *libc_write_output(LibcCall *call, uint64_t offset, uint64_t size) {
    libc_check_room(call, offset + size);
    return libc_write(call, WORD(0) + offset, size);
}

void libc_map(Libc *libc) {
    if (libc->is_mapped)
        return;
    libc->is_mapped = true;
    libc_fill_tables(libc);
    machine_grant(libc->machine, GUEST_HEAP, LIBC_TABLES - GUEST_HEAP, ACCESS_READ | ACCESS_WRITE);
    machine_grant(libc->machine, LIBC_TABLES, GUEST_HEAP + GUEST_HEAP_SIZE - LIBC_TABLES,
                  ACCESS_READ);
}

uint64_t libc_data(LibcCall *call, uint64_t address) {
    if (G_UNLIKELY(!call->libc->is_mapped)) {
        libc_hold_time_limit(call);
        libc_map(call->libc);
    }
    return address;
}

void libc_pass_errno(const Libc *libc) {
    if (errno == EDOM || errno == ERANGE || errno == EINVAL) // every platform numbers these alike
        *libc->error_number = errno;
}

uint64_t libc_allocate(LibcCall *call, uint64_t size) {
    libc_hold_time_limit(call);
    libc_map(call->libc);
    uint64_t address = heap_allocate(&call->libc->heap, size);
    if (!address)
        libc_refuse(call, "an allocation beyond the heap's size");
    libc_charge_bytes(call, size);
    return address;
}

void libc_return_integer(LibcCall *call, uint64_t value) {
    call->reply.integer = value;
}

void libc_return_double(LibcCall *call, double value) {
    call->reply.action = LIBC_RETURN_REAL;
    memcpy(call->reply.reals, &value, sizeof value);
}

void libc_return_float(LibcCall *call, float value) {
    if (call->libc->pointer_size == 4)
        libc_return_double(call, value);
    else
        memcpy(call->reply.reals, &value, sizeof value);
}

static uint64_t next_register(LibcCall *call, bool is_real, unsigned size) {
    LibcArguments *rest = &call->rest;
    const LibcRequest *request = &call->request;
    uint32_t offset = is_real ? rest->real_offset : rest->integer_offset;
    *(is_real ? &rest->real_offset : &rest->integer_offset) += is_real ? 16 : 8;
    return rest->saved_registers ? libc_read_integer(call, rest->saved_registers + offset, size)
           : is_real             ? request->reals[(offset - INTEGERS_END) / 16]
                                 : request->integers[offset / 8];
}

// Bits above `size` are undefined.
static uint64_t next_argument(LibcCall *call, bool is_real, unsigned size) {
    LibcArguments *rest = &call->rest;
    if (!call->libc->is_win64 &&
        (is_real ? rest->real_offset < REALS_END : rest->integer_offset < INTEGERS_END))
        return next_register(call, is_real, size);
    uint64_t slot = rest->stack;
    rest->stack += MAX(size, call->libc->pointer_size);
    if (rest->integer_offset >= WIN64_REGISTERS_END || !call->libc->is_win64)
        return libc_read_integer(call, slot, size);
    unsigned position = rest->integer_offset / 8;
    rest->integer_offset += 8;
    return is_real ? call->request.reals[position] : call->request.integers[position];
}

uint64_t libc_next_integer(LibcCall *call, unsigned size) {
    uint64_t value = next_argument(call, false, size);
    return size == sizeof value ? value : (uint32_t)value;
}

double libc_next_real(LibcCall *call) {
    double value;
    memcpy(&value, &(uint64_t){next_argument(call, true, sizeof value)}, sizeof value);
    return value;
}

static LibcArguments read_list(LibcCall *call, uint64_t list) {
    if (call->libc->pointer_size == 4 || call->libc->is_win64)
        return (LibcArguments){INTEGERS_END, REALS_END, list};
    LibcArguments rest;
    memcpy(&rest, libc_read(call, list, sizeof rest), sizeof rest);
    if (!rest.saved_registers)
        rest.integer_offset = INTEGERS_END, rest.real_offset = REALS_END;
    return rest;
}

void libc_read_arguments(LibcCall *call, const char *signature) {
    unsigned word = call->libc->pointer_size;
    uint64_t stack = word == 4 ? (uint32_t)call->request.stack + 4UL : call->request.stack + 8;
    call->rest = word == 4 ? read_list(call, stack) : (LibcArguments){0, INTEGERS_END, stack};
    call->object_size = UINT64_MAX;
    for (unsigned count = 0; *signature; signature++) {
        char kind = *signature;
        unsigned size = kind == 'i' || kind == 'f'   ? 4
                        : kind == 'q' || kind == 'd' ? 8
                        : kind == 'l'                ? call->libc->long_size
                                                     : word;
        uint64_t value = kind == 'f' || kind == 'd' ? next_argument(call, true, size)
                                                    : libc_next_integer(call, size);
        if (kind == 'o')
            call->object_size = word == 4 && value == UINT32_MAX ? UINT64_MAX : value;
        else if (kind == 'v')
            call->rest = read_list(call, value);
        else if (kind != '_')
            WORD(count++) = kind != 'p' && size == 4 ? (uint64_t)(int32_t)value : value;
    }
}

int libc_call_back(LibcCall *call, uint64_t function, uint64_t first, uint64_t second) {
    if (call->state == CALL_ABANDONED)
        return 0;
    call->reply = (LibcReply){LIBC_CALL_BACK, .callback = function, {first, second}};
    call->state = CALL_WAITING;
    fiber_yield(&call->fiber);
    call->reply = (LibcReply){LIBC_RETURN};
    return call->state == CALL_ABANDONED ? 0 : call->callback_result;
}
