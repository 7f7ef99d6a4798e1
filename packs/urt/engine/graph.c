#include "packs/urt/engine/graph.h"

enum { MAX_WRAPPER_SIZE = 32 };

static Steps between(const Graph *graph, uint64_t start, uint64_t end) {
    const Step *steps = (const Step *)graph->references->data;
    if (!steps)
        return (Steps){0};
    return (Steps){steps + sf_code_lower_bound(graph->references, start),
                   steps + sf_code_lower_bound(graph->references, end)};
}

Steps graph_references(const Graph *graph, uint64_t entry) {
    const Symbol *function = sf_image_function_at(graph->image, entry);
    return function ? between(graph, entry, function->address + function->size) : (Steps){0};
}

static bool refers_to(const Step *step, uint64_t address) {
    return step->target == address || step->memory == address || step->immediate == address;
}

bool graph_refers(const Graph *graph, uint64_t entry, uint64_t address) {
    Steps steps = graph_references(graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (refers_to(step, address))
            return true;
    return false;
}

static void add_function(const Graph *graph, uint64_t address, GArray *functions) {
    uint64_t entry = sf_image_function_at(graph->image, address)->address;
    if (!sf_code_list_has(functions, entry))
        g_array_append_val(functions, entry);
}

void graph_users(const Graph *graph, uint64_t address, GArray *functions) {
    Steps steps = between(graph, 0, UINT64_MAX);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (refers_to(step, address))
            add_function(graph, step->address, functions);
}

GPtrArray *graph_text_uses(const Graph *graph, const char *text) {
    GPtrArray *uses = g_ptr_array_new();
    g_autoptr(GArray) matches = sf_code_find_text(graph->image, text);
    Steps steps = between(graph, 0, UINT64_MAX);
    for (unsigned i = 0; i < matches->len; i++) {
        for (const Step *step = steps.begin; step != steps.end; step++)
            if (refers_to(step, g_array_index(matches, uint64_t, i)))
                g_ptr_array_add(uses, (gpointer)step);
    }
    return uses;
}

void graph_text_users(const Graph *graph, const char *text, GArray *functions) {
    g_autoptr(GPtrArray) uses = graph_text_uses(graph, text);
    for (unsigned i = 0; i < uses->len; i++)
        add_function(graph, ((const Step *)uses->pdata[i])->address, functions);
}

// In position-independent i386 code, __stack_chk_fail_local stands between a function and the
// import.
static bool reports_smashed_stack(const Graph *graph, uint64_t entry) {
    Steps steps = graph_references(graph, entry);
    return graph->image->got && steps.end - steps.begin == 2 &&
           sf_image_function_at(graph->image, entry)->size <= MAX_WRAPPER_SIZE &&
           g_strcmp0(sf_code_import_at(graph->image, steps.end[-1].target), "__stack_chk_fail") ==
               0;
}

static bool is_own_function(const Graph *graph, uint64_t address) {
    return address && sf_code_is_function(graph->image, address) &&
           !sf_code_import_at(graph->image, address) && !reports_smashed_stack(graph, address);
}

void graph_callees(const Graph *graph, uint64_t entry, GArray *functions) {
    Steps steps = graph_references(graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (is_own_function(graph, step->target))
            add_function(graph, step->target, functions);
}

void graph_taken(const Graph *graph, uint64_t entry, GArray *functions) {
    Steps steps = graph_references(graph, entry);
    for (const Step *step = steps.begin; step != steps.end; step++) {
        uint64_t taken = step->immediate ? step->immediate : step->memory;
        if (sf_code_is_function(graph->image, taken))
            add_function(graph, taken, functions);
    }
}

uint64_t graph_next_callee(const Graph *graph, const Step *use) {
    Steps steps = graph_references(graph, use->address);
    for (const Step *step = steps.begin; step != steps.end; step++)
        if (step->target)
            return is_own_function(graph, step->target) ? step->target : 0;
    return 0;
}
