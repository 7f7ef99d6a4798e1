// Each function is described by clues. The first gives the candidates and the others thin them out.
// Exactly one must be left.
#pragma once

#include "packs/urt/engine/search.h"

enum { MAX_CLUES = 6, MAX_TEXTS = 4 };

typedef enum {
    CLUE_NONE,
    CLUE_USES,      // a string that begins with the text
    CLUE_RECEIVES,  // most uses of the texts are its arguments
    CLUE_CALLS,     // the site, directly or as a tail call
    CLUE_CALLED_BY, // the site
    CLUE_OPENS,     // the site calls it before any other function
    CLUE_BESIDE,    // some caller of the site calls it
    CLUE_TAKEN_BY,  // the site takes its address
    CLUE_SHARES,    // it names a variable that the site names
    CLUE_IS,        // the site
    CLUE_TEST,
} ClueKind;

typedef struct {
    ClueKind kind;
    bool negated;
    unsigned site;
    unsigned depth; // callers match too, up to this many calls away; with CLUE_CALLED_BY, callees
    const char *texts[MAX_TEXTS];
    bool (*test)(const SiteSearch *search, uint64_t entry);
} Clue;

typedef struct {
    unsigned site;
    Clue clues[MAX_CLUES];
} Rule;

// In an order in which each rule names only sites above it.
extern const Rule SEARCH_RULES[];
extern const size_t SEARCH_RULE_COUNT;
