// Which instructions control flow reaches.
#include "slicefuzz/code.h"
#include "slicefuzz/code_step.h"

// Real switches have a few hundred cases at most.
enum { MAX_TABLE_ENTRIES = 4096 };

typedef struct {
    const Image *image;
    CodeRoots roots;
    bool leaves_function;
    GHashTable *seen, *switched; // instructions, and functions whose tables have been read
    GArray *pending, *reached;
} Walk;

static bool is_within(const Symbol *function, uint64_t address) {
    return address - function->address < function->size;
}

// Entries are relative to `base`, unless that is 0.
static unsigned read_table(const Image *image, uint64_t table, uint64_t base,
                           const Symbol *function, GArray *targets) {
    unsigned size = base ? 4 : image->pointer_size, count = 0;
    uint64_t entry = 0;
    for (; count < MAX_TABLE_ENTRIES && sf_code_read(image, table + count * size, size, &entry);
         count++) {
        uint64_t target = base ? base + (uint64_t)(int32_t)entry : entry;
        if (!is_within(function, target) || target == function->address)
            break;
        g_array_append_val(targets, target);
    }
    return count;
}

void sf_code_table(const Image *image, uint64_t table, const Symbol *function, GArray *targets) {
    if (!read_table(image, table, 0, function, targets))
        read_table(image, table, image->got ? image->got : table, function, targets);
}

// Compilers load a table's address in many ways, some far from the jump, so every address that the
// function names is tried as one. An entry counts only if an instruction starts there.
static void follow_tables(Walk *walk, const Symbol *function) {
    if (!g_hash_table_add(walk->switched, GSIZE_TO_POINTER(function->address)))
        return;
    g_autoptr(GArray) steps =
        sf_code_sweep(walk->image, function->address, function->address + function->size);
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (unsigned i = 0; i < steps->len; i++) {
        const Step *step = &g_array_index(steps, Step, i);
        uint64_t table = step->memory ? step->memory : step->immediate;
        if (!table || step->direct)
            continue;
        g_array_set_size(targets, 0);
        sf_code_table(walk->image, table, function, targets);
        for (unsigned entry = 0; entry < targets->len; entry++) {
            uint64_t target = g_array_index(targets, uint64_t, entry);
            if (!g_array_binary_search(steps, &target, sf_code_compare_addresses, NULL))
                break;
            g_array_append_val(walk->pending, target);
        }
    }
}

static void follow_pointer(Walk *walk, uint64_t address) {
    if (address && sf_code_is_function(walk->image, address))
        g_array_append_val(walk->pending, address);
}

static void follow_pointers(Walk *walk, const Step *step) {
    uint64_t pointer = step->memory;
    // Mach-O code takes a function's address from a slot that the linker filled.
    if (step->direct &&
        !sf_code_read(walk->image, step->memory, walk->image->pointer_size, &pointer))
        pointer = 0;
    follow_pointer(walk, pointer);
    follow_pointer(walk, step->immediate);
}

// Queues where `step` can go, and says whether the next instruction can follow it.
static bool follow(Walk *walk, const Symbol *function, const Step *step) {
    bool is_local = step->flow != FLOW_CALL && is_within(function, step->target);
    if (step->target && (is_local || walk->leaves_function) &&
        !sf_code_list_has(walk->roots.never_taken, step->address))
        g_array_append_val(walk->pending, step->target);
    if (step->flow == FLOW_JUMP && !step->target)
        follow_tables(walk, function);
    if (walk->leaves_function)
        follow_pointers(walk, step);
    if (step->flow == FLOW_CALL)
        return !step->target || !sf_code_list_has(walk->roots.dead_ends, step->target);
    return step->flow != FLOW_JUMP && step->flow != FLOW_STOP &&
           !sf_code_list_has(walk->roots.always_taken, step->address);
}

Symbol sf_code_bounds(const Image *image, uint64_t address) {
    const Symbol *function = sf_image_function_at(image, address);
    if (function)
        return *function;
    size_t available = 0;
    if (!sf_image_bytes(image, address, &available) ||
        !(sf_image_segment_at(image, address)->access & ACCESS_EXECUTE))
        return (Symbol){.address = address};
    unsigned next = sf_code_function_index(image, address);
    if (next < image->functions->len)
        available = MIN(available, g_array_index(image->functions, Symbol, next).address - address);
    return (Symbol){.address = address, .size = available};
}

static void walk_from(Walk *walk, uint64_t address) {
    if (g_hash_table_contains(walk->seen, GSIZE_TO_POINTER(address)) ||
        sf_code_import_at(walk->image, address))
        return;
    Symbol function = sf_code_bounds(walk->image, address);
    Step step;
    while (is_within(&function, address) && !sf_code_list_has(walk->roots.barriers, address) &&
           g_hash_table_add(walk->seen, GSIZE_TO_POINTER(address)) &&
           sf_code_step(walk->image, address, &step)) {
        g_array_append_val(walk->reached, address);
        if (!follow(walk, &function, &step))
            break;
        address += step.length;
    }
}

static GArray *walk_all(const Image *image, CodeRoots roots, bool leaves_function) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) switched = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) pending = g_array_copy((GArray *)roots.entries);
    GArray *reached = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Walk walk = {image, roots, leaves_function, seen, switched, pending, reached};
    for (unsigned i = 0; i < pending->len; i++)
        walk_from(&walk, g_array_index(pending, uint64_t, i));
    g_array_sort(reached, sf_code_compare_addresses);
    return reached;
}

GArray *sf_code_function(const Image *image, uint64_t entry) {
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_append_val(entries, entry);
    return walk_all(image, (CodeRoots){.entries = entries}, false);
}

GArray *sf_code_reachable(const Image *image, CodeRoots roots) {
    return walk_all(image, roots, true);
}
