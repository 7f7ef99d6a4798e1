// A finite set of cases, numbered from 0: each field of a target's table has a few values, and each
// list a few lengths. docs/formats.md describes the terms that choose them.
#pragma once

#include "harness/schema/targets.h"

#include <jansson.h>

#define DOMAIN_MAX_CASES 1000000000000ULL

typedef struct Axis Axis;
struct Axis {
    const Field *field;
    char *path;
    GArray *lengths;   // of a list; of uint64_t, as the next
    GArray *words;     // the bits of a number; empty if it is its item's place in the list
    GPtrArray *texts;  // of a text
    Axis *members;     // of a record; a NULL field ends them
    char *stated[2];   // the values and the lengths as they were given, or NULL
    uint64_t per_item; // choices for one value
    uint64_t size;     // and for the whole field; above DOMAIN_MAX_CASES it is not exact
};

typedef struct {
    const Target *target;
    FloatMode floats;
    Axis root;
} Domain;

// The target's own domain.
Domain *domain_new(const Target *target, FloatMode floats);
void domain_free(Domain *domain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Domain, domain_free)

// Applies one term, as "items=0..4" or "items.kind=-1,0".
bool domain_vary(Domain *domain, const char *text, GError **error);

// Writes case `index`, which is below root.size. The target's constrain() has not seen it.
void domain_write(const Domain *domain, uint64_t index, void *input);

// An object with every field's values, and every list's lengths, under their paths.
json_t *domain_to_json(const Domain *domain);
