// One sweep over all code. Where no symbol or unwind entry gives the bounds, a function starts at a
// call's target, or after a jump or return that no branch of the function before it passes.
#include "slicefuzz/code_search.h"

typedef struct {
    uint64_t address;
    bool is_named; // called, or its address is taken
} Start;

typedef struct {
    Image *image;
    GArray *steps;  // those with a target or an address
    GArray *starts; // places outside the known functions that nothing falls into
} Sweep;

// Assemblers begin long padding with a jump over it.
static bool skips_padding(const Image *image, const Step *jump) {
    enum { MAX_PADDING = 32 };
    uint64_t address = jump->address + jump->length;
    if (jump->flow != FLOW_JUMP || jump->target - address - 1 >= MAX_PADDING)
        return false;
    Step step;
    while (address < jump->target && sf_code_step(image, address, &step) &&
           step.flow == FLOW_PADDING)
        address += step.length;
    return address == jump->target;
}

static void sweep_range(Sweep *sweep, uint64_t address, uint64_t end, bool is_known) {
    bool after_break = true;
    while (address < end) {
        Step step;
        if (!sf_code_step(sweep->image, address, &step)) {
            address++;
            continue;
        }
        address += step.length;
        if (step.flow == FLOW_PADDING || (after_break && skips_padding(sweep->image, &step)))
            continue;
        if (after_break && !is_known)
            g_array_append_vals(sweep->starts, &(Start){step.address}, 1);
        after_break = step.flow == FLOW_JUMP || step.flow == FLOW_STOP;
        if (step.target || step.memory || step.immediate)
            g_array_append_val(sweep->steps, step);
    }
}

static void sweep_segment(Sweep *sweep, const Segment *segment) {
    uint64_t address = segment->address, end = address + segment->file_size;
    const GArray *functions = sweep->image->functions;
    for (unsigned i = 0; i < functions->len; i++) {
        const Symbol *function = &g_array_index(functions, Symbol, i);
        if (function->address < address || function->address >= end)
            continue;
        sweep_range(sweep, address, function->address, false);
        address = MIN(function->address + function->size, end);
        if (i + 1 < functions->len)
            address = MIN(address, function[1].address);
        sweep_range(sweep, function->address, address, true);
    }
    sweep_range(sweep, address, end, false);
}

static const Step *step_at(const Sweep *sweep, unsigned index) {
    return &g_array_index(sweep->steps, Step, index);
}

static bool calls_import(const Sweep *sweep, unsigned index) {
    const Step *step = step_at(sweep, index);
    return step->flow == FLOW_CALL && step->target && sf_code_import_at(sweep->image, step->target);
}

// An executable segment may hold headers and constants too, which decode as nonsense. What lies
// between the first and the last call to an import is surely code.
static bool find_sure_code(const Sweep *sweep, unsigned *first, unsigned *last) {
    for (*first = 0; *first < sweep->steps->len && !calls_import(sweep, *first);)
        ++*first;
    if (*first == sweep->steps->len)
        return false;
    for (*last = sweep->steps->len - 1; !calls_import(sweep, *last);)
        --*last;
    return true;
}

static Start *find_start(const Sweep *sweep, uint64_t address) {
    unsigned index = 0;
    return g_array_binary_search(sweep->starts, &address, sf_code_compare_addresses, &index)
               ? &g_array_index(sweep->starts, Start, index)
               : NULL;
}

// Returns the lowest address past the sure code that it uses as data.
static uint64_t mark_named_starts(Sweep *sweep, unsigned first, unsigned last) {
    uint64_t sure_end = step_at(sweep, last)->address, data = UINT64_MAX;
    for (unsigned i = first; i <= last; i++) {
        const Step *step = step_at(sweep, i);
        uint64_t taken = step->immediate ? step->immediate : step->memory;
        if (step->direct && step->memory > sure_end)
            data = MIN(data, step->memory);
        uint64_t named = step->flow == FLOW_CALL ? step->target : taken <= sure_end ? taken : 0;
        Start *start = named ? find_start(sweep, named) : NULL;
        if (start)
            start->is_named = true;
    }
    return data;
}

// The furthest place within `bounds` to which `step` can go.
static uint64_t reach_of(const Sweep *sweep, const Step *step, const Symbol *bounds) {
    uint64_t reach = 0;
    if (step->flow != FLOW_CALL && step->target - bounds->address < bounds->size)
        reach = step->target;
    if (!step->memory || step->direct)
        return reach;
    g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    sf_code_table(sweep->image, step->memory, bounds, targets);
    for (unsigned i = 0; i < targets->len; i++)
        reach = MAX(reach, g_array_index(targets, uint64_t, i));
    return reach;
}

// Divides the code from one named start to the next, which no branch of a function crosses.
static void divide(const Sweep *sweep, unsigned first, unsigned next, uint64_t end, GArray *found) {
    Symbol function = {.address = g_array_index(sweep->starts, Start, first).address};
    unsigned step = sf_code_lower_bound(sweep->steps, function.address);
    uint64_t reach = 0;
    for (unsigned i = first + 1; i < next; i++) {
        uint64_t start = g_array_index(sweep->starts, Start, i).address;
        function.size = end - function.address;
        for (; step < sweep->steps->len && step_at(sweep, step)->address < start; step++) {
            uint64_t target = reach_of(sweep, step_at(sweep, step), &function);
            reach = MAX(reach, target);
        }
        if (reach >= start)
            continue;
        function.size = start - function.address;
        g_array_append_val(found, function);
        function.address = start;
    }
    function.size = end - function.address;
    g_array_append_val(found, function);
}

static int compare_functions(const void *left, const void *right) {
    return sf_code_compare_addresses(&((const Symbol *)left)->address,
                                     &((const Symbol *)right)->address);
}

static void add_functions(Sweep *sweep) {
    unsigned first = 0, last = 0;
    if (sweep->starts->len == 0 || !find_sure_code(sweep, &first, &last))
        return;
    uint64_t data = mark_named_starts(sweep, first, last);
    const Start *starts = (const Start *)sweep->starts->data;
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(Symbol));
    unsigned index = 0;
    while (index < sweep->starts->len && !starts[index].is_named)
        index++;
    while (index < sweep->starts->len && starts[index].address < data) {
        Symbol gap = sf_code_bounds(sweep->image, starts[index].address);
        uint64_t end = MIN(gap.address + gap.size, data);
        unsigned next = index + 1;
        for (; next < sweep->starts->len && starts[next].address < end; next++)
            if (starts[next].is_named)
                break;
        if (next < sweep->starts->len)
            end = MIN(end, starts[next].address);
        divide(sweep, index, next, end, found);
        index = next;
    }
    g_array_append_vals(sweep->image->functions, found->data, found->len);
    g_array_sort(sweep->image->functions, compare_functions);
}

static bool fetches_own_address(const Image *image, const Step *call) {
    return image->got && (call->target == call->address + call->length ||
                          sf_code_thunk_register(image, call->target) != ZYDIS_REGISTER_NONE);
}

// Drops the branches within a function, the calls that only fetch the caller's address, and what
// only looked like code.
static void keep_references(const Sweep *sweep) {
    unsigned kept = 0;
    Symbol function = {0};
    for (unsigned i = 0; i < sweep->steps->len; i++) {
        const Step *step = step_at(sweep, i);
        if (step->address - function.address >= function.size) {
            const Symbol *holder = sf_image_function_at(sweep->image, step->address);
            if (!holder)
                continue;
            function = *holder;
        }
        if (step->flow == FLOW_CALL ? !fetches_own_address(sweep->image, step)
                                    : step->target - function.address >= function.size)
            g_array_index(sweep->steps, Step, kept++) = *step;
    }
    g_array_set_size(sweep->steps, kept);
}

GArray *sf_code_references(Image *image) {
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(Start));
    Sweep sweep = {image, g_array_new(FALSE, FALSE, sizeof(Step)), starts};
    for (unsigned i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->access & ACCESS_EXECUTE)
            sweep_segment(&sweep, segment);
    }
    add_functions(&sweep);
    keep_references(&sweep);
    return sweep.steps;
}
