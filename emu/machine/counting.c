#include "emu/machine/counting.h"

#include "emu/machine/backend.h"
#include "emu/machine/code_copy.h"

#include <sys/mman.h>

enum { GAP_AFTER_IMAGE = 64 << 20 }; // so that an access which runs off the image still faults

typedef struct {
    uint64_t address;
    uint8_t bytes[2][JUMP_BYTES]; // its own, and the jump to the copy
} Entry;

struct Counting {
    Machine *machine;
    CodeCopy copy; // its data lies right after its code
    size_t code_size, data_size;
    uint8_t *own_counters; // the machine's
    GArray *entries;
    bool is_attached;
};

// The jump may cover only copied code that follows on, and no place where other code arrives.
static bool has_room_for_jump(const CodeCopy *copy, uint64_t entry, GHashTable *arrivals) {
    for (uint64_t at = entry + 1; at < entry + JUMP_BYTES; at++)
        if (g_hash_table_contains(arrivals, (void *)at))
            return false;
    Instruction instruction;
    for (uint64_t at = entry; at < entry + JUMP_BYTES; at += instruction.decoded.length) {
        if (code_copy_place(copy, at) == at ||
            !sf_code_decode(copy->machine->image, at, &instruction))
            return false;
        ZydisInstructionCategory category = instruction.decoded.meta.category;
        if (at + instruction.decoded.length < entry + JUMP_BYTES &&
            (category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR))
            return false;
    }
    return true;
}

// Returns whether each start has room for its jump.
static bool make_entries(Counting *counting, const GList *starts, GHashTable *arrivals) {
    bool are_all = true;
    g_array_set_size(counting->entries, 0);
    for (; starts; starts = starts->next) {
        Entry entry = {(uintptr_t)starts->data, .bytes[1] = {OPCODE_JUMP}};
        if (!has_room_for_jump(&counting->copy, entry.address, arrivals)) {
            are_all = false;
            continue;
        }
        uint32_t distance =
            code_copy_place(&counting->copy, entry.address) - (entry.address + JUMP_BYTES);
        memcpy(entry.bytes[0], memory_at(&counting->machine->memory, entry.address, JUMP_BYTES),
               JUMP_BYTES);
        memcpy(entry.bytes[1] + 1, &distance, sizeof distance);
        g_array_append_val(counting->entries, entry);
    }
    return are_all;
}

static void add_start(GHashTable *starts, const CodeCopy *copy, uint64_t address) {
    if (code_copy_place(copy, address) != address)
        g_hash_table_add(starts, (void *)address);
}

// The image's own code runs on after a start without a jump, and may after an indirect jump. Only
// then do the targets of its branches matter.
static void choose_entries(Counting *counting, const GArray *slices) {
    const CodeCopy *copy = &counting->copy;
    const GArray *functions = counting->machine->image->functions;
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < functions->len; i++)
        add_start(starts, copy, g_array_index(functions, Symbol, i).address);
    for (unsigned i = 0; i < slices->len; i++)
        add_start(starts, copy, g_array_index(slices, uint64_t, i));
    g_autoptr(GList) all = g_hash_table_get_keys(starts);
    if (!copy->has_indirect_jump && make_entries(counting, all, starts))
        return;
    for (const GList *start = all; start; start = start->next)
        g_hash_table_add(copy->targets, start->data);
    make_entries(counting, all, copy->targets);
}

Counting *counting_new(Machine *machine, const GArray *entries) {
    const Region *image = &machine->memory.regions[0];
    uint64_t address = image->address + image->size + GAP_AFTER_IMAGE;
    size_t code_size = code_copy_room(machine);
    size_t data_size = page_ceiling(sizeof(CopyData) + machine->edges.size);
    if (!native_reserve(address, code_size + data_size))
        return NULL;
    CopyData *data = (CopyData *)(address + code_size);
    Counting *counting = g_new(Counting, 1);
    *counting = (Counting){machine,
                           {machine, data, (uint8_t *)address},
                           code_size,
                           data_size,
                           machine->edges.counters,
                           g_array_new(false, false, sizeof(Entry))};
    if (mprotect((void *)address, code_size + data_size, PROT_READ | PROT_WRITE) != 0)
        g_error("cannot map a copy of the code");
    if (!code_copy_write(&counting->copy) || mprotect((void *)address, code_size, PROT_EXEC) != 0) {
        counting_free(counting);
        return NULL;
    }
    choose_entries(counting, entries);
    machine->edges.counters = data->counters;
    return counting;
}

void counting_free(Counting *counting) {
    counting_attach(counting, false);
    counting->machine->edges.counters = counting->own_counters;
    code_copy_clear(&counting->copy);
    munmap(counting->copy.code, counting->code_size + counting->data_size);
    g_array_unref(counting->entries);
    g_free(counting);
}

void counting_attach(Counting *counting, bool attached) {
    if (G_LIKELY(counting->is_attached == attached))
        return;
    counting->is_attached = attached;
    for (unsigned i = 0; i < counting->entries->len; i++) {
        const Entry *entry = &g_array_index(counting->entries, Entry, i);
        machine_patch(counting->machine, entry->address, entry->bytes[attached], JUMP_BYTES);
    }
}
