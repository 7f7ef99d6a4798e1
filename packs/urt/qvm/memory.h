// A game's memory, with what is known of each byte, and journals of the words that are written. So
// no work on it depends on its size.
#pragma once

#include "packs/urt/qvm/qvm.h"
#include "slicefuzz/bytecode.h"

// An instruction's number, above a Derivation.
typedef uint32_t Origin;
typedef enum { COPIED, HELD, COMPUTED, DERIVATION_BITS = 2 } Derivation;

static inline Origin origin_of(int32_t instruction, Derivation derivation) {
    return (Origin)instruction << DERIVATION_BITS | derivation;
}

static inline int32_t origin_instruction(Origin origin) {
    return (int32_t)(origin >> DERIVATION_BITS);
}

static inline Derivation origin_derivation(Origin origin) {
    return origin & ((1 << DERIVATION_BITS) - 1);
}

// That of a value which `instruction` moves.
static inline Origin origin_moved(Origin origin, int32_t instruction) {
    return origin_derivation(origin) == COPIED ? origin_of(instruction, COPIED) : origin;
}

static inline VmOrigin vm_origin(Origin origin) {
    return (VmOrigin){origin_instruction(origin), origin_derivation(origin) == COMPUTED};
}

// A word that the monitor has written, and the interpreter is yet to.
typedef struct {
    uint32_t address, value;
} Change;

// A word as the case found it.
typedef struct {
    uint32_t address, value, marks;
} Saved;

enum { IS_CHANGED = 1, IS_SAVED = 2 };

typedef struct {
    const Qvm *qvm;
    uint8_t *bytes, *marks;
    Origin *origins;         // of each byte
    uint8_t *journaled;      // of each word
    uint32_t own_size, size; // the first is a power of two; objects follow it
    Change *changes;
    Saved *saved;
    uint32_t change_count, saved_count;
    GArray *kept; // of Change: what set-up has left
} GameMemory;

// `bytes` has `size` zeros.
void game_memory_init(GameMemory *memory, const Qvm *qvm, uint8_t *bytes, uint32_t own_size,
                      uint32_t size);
void game_memory_clear(GameMemory *memory);

static inline uint32_t game_word(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool game_word_is_nan(uint32_t word) {
    return word << 1 > 0xff000000;
}

static inline bool game_words_agree(uint32_t one, uint32_t other, bool nans_are_equal) {
    return one == other || (nans_are_equal && game_word_is_nan(one) && game_word_is_nan(other));
}

// Before a write to the aligned word at `address`.
static inline void game_memory_save_word(GameMemory *memory, uint32_t address) {
    if (memory->journaled[address / 4] & IS_SAVED || address >= memory->own_size)
        return;
    memory->journaled[address / 4] |= IS_SAVED;
    memory->saved[memory->saved_count++] =
        (Saved){address, game_word(memory->bytes + address), game_word(memory->marks + address)};
}

// Likewise, if the monitor makes it.
static inline void game_memory_change_word(GameMemory *memory, uint32_t address) {
    if (memory->journaled[address / 4] & IS_CHANGED)
        return;
    game_memory_save_word(memory, address);
    memory->journaled[address / 4] |= IS_CHANGED;
    memory->changes[memory->change_count++] = (Change){address, game_word(memory->bytes + address)};
}

// The first of those bytes that lacks the mark, or the address after them.
uint64_t game_memory_first_without(const GameMemory *memory, uint32_t address, uint32_t size,
                                   uint8_t mark);
uint64_t game_memory_first_with(const GameMemory *memory, uint32_t address, uint32_t size,
                                uint8_t marks);

// Before something else than the bytecode gives values to those bytes.
void game_memory_define(GameMemory *memory, uint32_t address, uint32_t size, Origin origin);
// Before `instruction` copies them.
void game_memory_copy_knowledge(GameMemory *memory, uint32_t to, uint32_t from, uint32_t size,
                                int32_t instruction);

// Takes the monitor's changes back, so that the interpreter can make them.
void game_memory_rewind(GameMemory *memory);
// Whether it has. With `nans_are_equal`, their bits may differ, and the monitor's then stand.
bool game_memory_confirm(GameMemory *memory, bool nans_are_equal);

// Undoes all that has been written since the last of these two.
void game_memory_restore(GameMemory *memory);
void game_memory_keep(GameMemory *memory);
// After the journals may have missed a write. It costs by the pages that are in use.
void game_memory_reload(GameMemory *memory);
