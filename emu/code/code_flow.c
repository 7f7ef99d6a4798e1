// Which instructions control flow reaches.
#include "emu/code/code_tables.h"
#include "slicefuzz/code.h"

typedef struct {
    uint64_t address;
    Symbol function; // that it lies in, or of size 0 if that is yet to be found
} Pending;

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

static void queue(Walk *walk, uint64_t address, const Symbol *function) {
    Pending pending = {address, function ? *function : (Symbol){0}};
    g_array_append_val(walk->pending, pending);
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
        g_array_set_size(targets, 0);
        code_table_of(walk->image, &g_array_index(steps, Step, i), function, targets);
        for (unsigned entry = 0; entry < targets->len; entry++) {
            uint64_t target = g_array_index(targets, uint64_t, entry);
            if (!g_array_binary_search(steps, &target, sf_code_compare_addresses, NULL))
                break;
            queue(walk, target, function);
        }
    }
}

// Code that no listed function holds. A jump table may lie there too, and a number may look like an
// address, so it must follow a return or padding, and must not begin with an address of code.
static bool seems_unlisted_function(const Image *image, uint64_t address) {
    enum { RETURN = 0xc3, NOP = 0x90, TRAP = 0xcc, ALIGNMENT = 16 };
    const Symbol *holder = sf_image_function_at(image, address);
    uint64_t before = 0, word = 0;
    if ((holder && !holder->is_unbounded) || !sf_image_is_code(image, address))
        return false;
    sf_code_read(image, address - 1, 1, &before);
    sf_code_read(image, address, image->pointer_size, &word);
    return (address % ALIGNMENT == 0 || before == RETURN || before == NOP || before == TRAP) &&
           !sf_image_is_code(image, word);
}

static void follow_pointer(Walk *walk, uint64_t address) {
    if (address && (sf_code_is_function(walk->image, address) ||
                    seems_unlisted_function(walk->image, address)))
        queue(walk, address, NULL);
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

static bool is_dead_end(const Walk *walk, uint64_t callee) {
    return callee && sf_code_list_has(walk->roots.dead_ends, callee);
}

// Queues where `step` can go, and says whether the next instruction can follow it.
static bool follow(Walk *walk, const Symbol *function, const Step *step) {
    bool is_local = step->flow != FLOW_CALL && is_within(function, step->target);
    if (step->target && (is_local || walk->leaves_function) &&
        !sf_code_list_has(walk->roots.never_taken, step->address))
        queue(walk, step->target, is_local ? function : NULL);
    if (step->flow == FLOW_JUMP && !step->target) {
        uint64_t behind_stub = sf_code_stub_target(walk->image, step->address);
        if (!behind_stub)
            follow_tables(walk, function);
        else if (walk->leaves_function || is_within(function, behind_stub))
            queue(walk, behind_stub, NULL);
    }
    if (walk->leaves_function)
        follow_pointers(walk, step);
    if (step->flow == FLOW_CALL)
        return !is_dead_end(walk, step->target) &&
               !is_dead_end(walk, sf_code_destination(walk->image, step));
    return step->flow != FLOW_JUMP && step->flow != FLOW_STOP &&
           !sf_code_list_has(walk->roots.always_taken, step->address);
}

static void walk_from(Walk *walk, Pending start) {
    uint64_t address = start.address;
    if (g_hash_table_contains(walk->seen, GSIZE_TO_POINTER(address)) ||
        sf_code_import_at(walk->image, address))
        return;
    // A listed function may hold another.
    const Symbol *listed = sf_image_function_at(walk->image, address);
    Symbol function = start.function.size && (!listed || listed->is_unbounded)
                          ? start.function
                          : sf_code_likely_bounds(walk->image, address);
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
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(Pending));
    GArray *reached = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    Walk walk = {image, roots, leaves_function, seen, switched, pending, reached};
    for (unsigned i = 0; i < roots.entries->len; i++)
        queue(&walk, g_array_index(roots.entries, uint64_t, i), NULL);
    for (unsigned i = 0; i < pending->len; i++)
        walk_from(&walk, g_array_index(pending, Pending, i));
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
