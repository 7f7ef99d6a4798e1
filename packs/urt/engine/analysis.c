#include "packs/urt/engine/analysis.h"

static void free_numbers(void *numbers) {
    sf_code_numbers_clear(numbers);
    g_free(numbers);
}

Analysis analysis_begin(Image *image) {
    return (Analysis){image, {image}, g_hash_table_new_full(NULL, NULL, NULL, free_numbers)};
}

void analysis_end(Analysis *analysis) {
    g_clear_pointer(&analysis->graph.references, g_array_unref);
    g_clear_pointer(&analysis->numbers, g_hash_table_unref);
}

const Graph *analysis_graph(Analysis *analysis) {
    if (!analysis->graph.references)
        analysis->graph.references = sf_code_references(analysis->image);
    return &analysis->graph;
}

const CodeNumbers *analysis_numbers(Analysis *analysis, uint64_t entry) {
    CodeNumbers *numbers = g_hash_table_lookup(analysis->numbers, GSIZE_TO_POINTER(entry));
    if (!numbers) {
        numbers = g_new(CodeNumbers, 1);
        *numbers = sf_code_numbers(analysis->image, sf_image_function_at(analysis->image, entry));
        g_hash_table_insert(analysis->numbers, GSIZE_TO_POINTER(entry), numbers);
    }
    return numbers;
}

bool analysis_has_use(Analysis *analysis, uint64_t entry, PlaceUse wanted) {
    const GArray *uses = analysis_numbers(analysis, entry)->uses;
    for (unsigned i = 0; i < uses->len; i++) {
        const PlaceUse *use = &g_array_index(uses, PlaceUse, i);
        if (use->role == wanted.role && use->offset == wanted.offset &&
            use->scale == wanted.scale && (!wanted.number || use->number == wanted.number))
            return true;
    }
    return false;
}
