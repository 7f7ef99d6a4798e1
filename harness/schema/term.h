// A term names a field of a target's case, with values or lengths: "items.kind=-1,0", "items=0..4".
// docs/formats.md describes them.
#pragma once

#include "harness/schema/codec.h"

// Inclusive. An integer's ends are its bits, and may wrap around. A float's are `real`.
typedef struct {
    Wide first, last;
    bool is_mask; // it is the integers that have no bit but those of `last`
} ValueRange;

// Any text of these bytes and lengths.
typedef struct {
    bool has[256];
    uint32_t shortest, longest;
} TextClass;

typedef struct {
    GPtrArray *path; // of Field, from the case's own down to the one that is named
    bool is_of_lengths;
    bool is_index;    // each value is its item's place in the list
    GArray *ranges;   // of ValueRange: numbers, or lengths
    GPtrArray *texts; // or else these
    GArray *classes;  // and these (TextClass)
    char *stated;     // what follows the "="
} Term;

// The name for a field in a term, or NULL if it has none. `path` has its records' names and its
// own.
char *term_key(const Field *field, const char *path, bool is_of_lengths);

// Whether the target has the field that `text` names.
bool term_applies(const Target *target, const char *text);

Term *term_parse(const Target *target, FloatMode floats, const char *text, GError **error);
void term_free(Term *term);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Term, term_free)

static inline const Field *term_field(const Term *term) {
    return term->path->pdata[term->path->len - 1];
}

static inline bool term_is_of_floats(const Term *term) {
    return !term->is_of_lengths && field_is_real(term_field(term));
}

// All ones, in as many bits as its integers have.
static inline uint64_t term_mask(const Term *term) {
    return !term->is_of_lengths && field_is_wide(term_field(term)) ? UINT64_MAX : UINT32_MAX;
}
