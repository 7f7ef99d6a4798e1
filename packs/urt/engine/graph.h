// Who calls whom, and who uses which text or global, in an image without symbols.
#pragma once

#include "slicefuzz/code_search.h"

typedef struct {
    const Image *image;
    GArray *references; // from sf_code_references
} Graph;

typedef struct {
    const Step *begin, *end;
} Steps;

// The references that the function at `entry` makes.
Steps graph_references(const Graph *graph, uint64_t entry);

// Whether it calls or jumps to `address`, or names it.
bool graph_refers(const Graph *graph, uint64_t entry, uint64_t address);

// Each of these appends the entries (uint64_t) that `functions` lacks so far.
void graph_users(const Graph *graph, uint64_t address, GArray *functions);
void graph_text_users(const Graph *graph, const char *text, GArray *functions);
void graph_callees(const Graph *graph, uint64_t entry, GArray *functions); // without imports
void graph_taken(const Graph *graph, uint64_t entry, GArray *functions);   // their addresses

// The references (const Step *) to the strings that begin with `text`.
GPtrArray *graph_text_uses(const Graph *graph, const char *text);

// What the first call or tail call after `use` goes to, or 0.
uint64_t graph_next_callee(const Graph *graph, const Step *use);
