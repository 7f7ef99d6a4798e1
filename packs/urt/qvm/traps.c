#include "packs/urt/qvm/traps.h"

// clang-format off
enum {
    MEMSET = 100, MEMCPY, STRNCPY, SIN, COS, ATAN2, SQRT, MATRIX_MULTIPLY, ANGLE_VECTORS,
    PERPENDICULAR_VECTOR, FLOOR, CEIL, TRAPS_END
};
// clang-format on

enum { VECTOR = sizeof(float[3]), MATRIX = 3 * VECTOR };

#define READS(bytes)                                                                               \
    { true, .size = (bytes) }
#define WRITES(bytes)                                                                              \
    { true, true, .size = (bytes) }
#define MAY_WRITE(bytes)                                                                           \
    { true, true, true, (bytes) }

static const TrapSignature signatures[TRAPS_END] = {
    [MEMSET] = {3, {WRITES(0)}},
    [MEMCPY] = {3, {WRITES(0), READS(0)}},
    [STRNCPY] = {3, {WRITES(0), READS(0)}},
    [SIN] = {1},
    [COS] = {1},
    [ATAN2] = {2},
    [SQRT] = {1},
    [MATRIX_MULTIPLY] = {3, {READS(MATRIX), READS(MATRIX), WRITES(MATRIX)}},
    [ANGLE_VECTORS] = {4, {READS(VECTOR), MAY_WRITE(VECTOR), MAY_WRITE(VECTOR), MAY_WRITE(VECTOR)}},
    [PERPENDICULAR_VECTOR] = {2, {WRITES(VECTOR), READS(VECTOR)}},
    [FLOOR] = {1},
    [CEIL] = {1},
};

bool trap_is_built_in(int32_t callee) {
    return QVM_TRAP_TARGET(callee) >= MEMSET && QVM_TRAP_TARGET(callee) < TRAPS_END;
}

const TrapSignature *trap_signature(int32_t callee) {
    return &signatures[QVM_TRAP_TARGET(callee)];
}

// The engine turns address 0 into a null pointer.
static bool may_follow(Monitor *monitor, uint32_t address, uint32_t size, bool writes) {
    return !size || (monitor_may_access(monitor, address, size, writes) &&
                     (address || monitor_refuse(monitor, "it passes a null pointer to a trap")));
}

static uint32_t text_bytes(const GameMemory *memory, uint32_t address, uint32_t most) {
    uint32_t room = address < memory->size ? memory->size - address : 0;
    uint64_t length = room ? strnlen((const char *)memory->bytes + address, MIN(most, room)) : 0;
    return MIN(length + 1, most);
}

static bool account_for_copy(Monitor *monitor, const uint32_t *words, bool is_text) {
    GameMemory *memory = monitor->memory;
    uint32_t to = words[0], from = words[1], size = words[2];
    uint32_t read = is_text ? text_bytes(memory, from, size) : size;
    if (!may_follow(monitor, from, read, false) || !may_follow(monitor, to, size, true) ||
        (is_text && !monitor_knows(monitor, from, read, VM_UNWRITTEN | VM_UNKNOWN)))
        return false;
    if (to != from && to < from + read && from < to + size)
        return monitor_refuse(monitor, "it copies between places that overlap, which each C "
                                       "library does in its own way");
    monitor_note_copy(monitor, to, from, read);
    game_memory_define(memory, to + read, size - read, origin_of(monitor->at, HELD));
    return true;
}

static bool account_for_pointers(Monitor *monitor, const TrapSignature *trap, const uint32_t *words,
                                 bool are_written) {
    for (unsigned i = 0; i < trap->count; i++) {
        const TrapArgument *argument = &trap->arguments[i];
        uint32_t size = argument->size ? argument->size : words[2];
        if (!argument->is_pointer || argument->is_written != are_written ||
            (argument->is_optional && !words[i]))
            continue;
        if (!may_follow(monitor, words[i], size, are_written) ||
            (!are_written && !monitor_knows(monitor, words[i], size, VM_UNWRITTEN | VM_UNKNOWN)))
            return false;
        if (are_written)
            game_memory_define(monitor->memory, words[i], size, origin_of(monitor->at, COMPUTED));
    }
    return true;
}

bool trap_account_for(Monitor *monitor) {
    const TrapSignature *trap = trap_signature(monitor->callee);
    int32_t number = QVM_TRAP_TARGET(monitor->callee);
    uint32_t address = monitor->frame + FRAME_ARGUMENTS, size = trap->count * 4, words[4] = {0};
    if (!monitor_may_access(monitor, address, size, false) ||
        !monitor_knows(monitor, address, size, VM_UNWRITTEN | VM_UNKNOWN))
        return false;
    memcpy(words, monitor->memory->bytes + address, size);
    bool is_sound = number == MEMCPY || number == STRNCPY
                        ? account_for_copy(monitor, words, number == STRNCPY)
                        : account_for_pointers(monitor, trap, words, false) &&
                              account_for_pointers(monitor, trap, words, true);
    monitor->vm->budget -= is_sound && number <= STRNCPY ? words[2] / 64 : 0;
    return is_sound;
}
