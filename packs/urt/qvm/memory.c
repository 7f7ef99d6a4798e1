#include "packs/urt/qvm/memory.h"

#include <sys/mman.h>

// Zeros, which take no memory until they are used.
static void *reserve(size_t size) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        g_error("out of memory for the game");
    return pages;
}

// The tables lie in one block, in this order. No word is in a journal twice.
static size_t table_bytes(size_t size) {
    return size * (1 + sizeof(Origin)) + size / 4 * (sizeof(Change) + sizeof(Saved) + 1);
}

void game_memory_init(GameMemory *memory, const Qvm *qvm, uint8_t *bytes, uint32_t own_size,
                      uint32_t size) {
    *memory = (GameMemory){qvm,
                           bytes,
                           reserve(table_bytes(size)),
                           .own_size = own_size,
                           .size = size,
                           .kept = g_array_new(false, false, sizeof(Change))};
    memory->origins = (Origin *)(memory->marks + size);
    memory->changes = (Change *)(memory->origins + size);
    memory->saved = (Saved *)(memory->changes + size / 4);
    memory->journaled = (uint8_t *)(memory->saved + size / 4);
    memcpy(bytes, qvm->data, qvm->data_size);
    memset(memory->marks + qvm->header.data_size, VM_READABLE, qvm->header.literal_size);
}

void game_memory_clear(GameMemory *memory) {
    if (!memory->marks)
        return;
    munmap(memory->marks, table_bytes(memory->size));
    g_array_unref(memory->kept);
}

uint64_t game_memory_first_without(const GameMemory *memory, uint32_t address, uint32_t size,
                                   uint8_t mark) {
    uint64_t at = address, end = MIN(at + size, memory->size);
    while (at < end && memory->marks[at] & mark)
        at++;
    return at;
}

uint64_t game_memory_first_with(const GameMemory *memory, uint32_t address, uint32_t size,
                                uint8_t marks) {
    uint64_t at = address;
    while (at < (uint64_t)address + size && !(memory->marks[at] & marks))
        at++;
    return at;
}

static void save(GameMemory *memory, uint32_t address, uint32_t size) {
    for (uint32_t word = address & ~3U; word < address + size; word += 4)
        game_memory_save_word(memory, word);
}

void game_memory_define(GameMemory *memory, uint32_t address, uint32_t size, Origin origin) {
    save(memory, address, size);
    for (uint32_t at = address; at < address + size; at++) {
        memory->marks[at] &= VM_READABLE | VM_WRITABLE;
        memory->origins[at] = origin;
    }
}

void game_memory_copy_knowledge(GameMemory *memory, uint32_t to, uint32_t from, uint32_t size,
                                int32_t instruction) {
    save(memory, to, size);
    for (uint32_t i = 0; i < size; i++) {
        uint8_t source = memory->marks[from + i];
        Origin origin = source & VM_UNWRITTEN ? 0 : memory->origins[from + i];
        memory->marks[to + i] = (memory->marks[to + i] & (VM_READABLE | VM_WRITABLE)) |
                                (source & (VM_UNWRITTEN | VM_UNKNOWN) ? VM_UNKNOWN : 0);
        memory->origins[to + i] = source & VM_UNKNOWN ? origin : origin_moved(origin, instruction);
    }
}

void game_memory_rewind(GameMemory *memory) {
    for (Change *change = memory->changes; change < memory->changes + memory->change_count;
         change++) {
        uint32_t written = game_word(memory->bytes + change->address);
        memcpy(memory->bytes + change->address, &change->value, sizeof change->value);
        change->value = written;
    }
}

bool game_memory_confirm(GameMemory *memory, bool nans_are_equal) {
    bool agrees = true;
    for (const Change *change = memory->changes; change < memory->changes + memory->change_count;
         change++) {
        agrees &= game_words_agree(game_word(memory->bytes + change->address), change->value,
                                   nans_are_equal);
        if (G_UNLIKELY(nans_are_equal))
            memcpy(memory->bytes + change->address, &change->value, sizeof change->value);
        memory->journaled[change->address / 4] &= ~IS_CHANGED;
    }
    memory->change_count = 0;
    return agrees;
}

void game_memory_restore(GameMemory *memory) {
    game_memory_confirm(memory, false);
    for (const Saved *saved = memory->saved; saved < memory->saved + memory->saved_count; saved++) {
        memcpy(memory->bytes + saved->address, &saved->value, sizeof saved->value);
        memcpy(memory->marks + saved->address, &saved->marks, sizeof saved->marks);
        memory->journaled[saved->address / 4] = 0;
    }
    memory->saved_count = 0;
}

void game_memory_keep(GameMemory *memory) {
    for (const Saved *saved = memory->saved; saved < memory->saved + memory->saved_count; saved++) {
        uint32_t address = saved->address;
        g_array_append_vals(memory->kept, &(Change){address, game_word(memory->bytes + address)},
                            1);
        for (uint32_t at = address; at < address + 4; at++)
            memory->marks[at] |= VM_READABLE | VM_WRITABLE;
        memory->journaled[address / 4] = 0;
    }
    memory->saved_count = 0;
}

void game_memory_reload(GameMemory *memory) {
    if (madvise(memory->bytes, memory->own_size, MADV_REMOVE) != 0 ||
        madvise(memory->journaled, memory->size / 4, MADV_DONTNEED) != 0)
        g_error("cannot clear the game's memory");
    memcpy(memory->bytes, memory->qvm->data, memory->qvm->data_size);
    for (unsigned i = 0; i < memory->kept->len; i++) {
        const Change *kept = &g_array_index(memory->kept, Change, i);
        memcpy(memory->bytes + kept->address, &kept->value, sizeof kept->value);
    }
}
