// What is worked out about an image's code while it is opened. Each part is made on first use.
#pragma once

#include "packs/urt/engine/graph.h"
#include "slicefuzz/code_numbers.h"

typedef struct {
    Image *image;
    Graph graph;
    GHashTable *numbers; // a function's entry to its CodeNumbers
} Analysis;

Analysis analysis_begin(Image *image);
void analysis_end(Analysis *analysis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Analysis, analysis_end)

// It takes a pass over all the code, which an image with symbols seldom needs.
const Graph *analysis_graph(Analysis *analysis);

const CodeNumbers *analysis_numbers(Analysis *analysis, uint64_t entry);

// Whether the function makes that use of a place. A `number` of 0 stands for any.
bool analysis_has_use(Analysis *analysis, uint64_t entry, PlaceUse wanted);
