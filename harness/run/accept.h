// The differences that a user has accepted in writing. docs/accepting.md describes the file.
#pragma once

#include "harness/run/compare.h"

enum { ACCEPT_MAX_BYTES = 1 << 20, ACCEPT_MAX_SECTIONS = 1024, ACCEPT_MAX_SECTIONS_OF_TARGET = 64 };

// Of a divergence. Whoever shrinks or groups cases must not let one stand for another.
typedef enum { CAUSE_LOGIC, CAUSE_NAN, CAUSE_ROUNDING, CAUSE_COUNT } Cause;

// As `ignore` and a signature have it; NULL for logic.
const char *cause_name(Cause cause);

typedef struct {
    char *name, *reason;
    bool is_limit;
} Section;

// What the file says of one target. A `mark` is a bit for each section that has had a part.
typedef struct {
    GArray *sections;             // the index (unsigned) of each bit's section
    GArray *masks;                // of Mask
    GArray *limits;               // as accept.c has them
    uint64_t causes[CAUSE_COUNT]; // the marks of those that ignore it
} AcceptRules;

typedef struct {
    char *path, *text, *sha256;
    GArray *sections;  // of Section
    GHashTable *rules; // AcceptRules by target
} Accept;

// `text` is what the file held, or NULL to read it.
Accept *accept_open(const char *path, const char *text, GError **error);
void accept_close(Accept *accept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Accept, accept_close)

// NULL if it says nothing of the target, or if `accept` is NULL.
const AcceptRules *accept_rules(const Accept *accept, const Target *target);

// The marks of the limits that a case is outside.
uint64_t accept_broken_limits(const AcceptRules *rules, const void *input);

// Brings a new case within the limits, unless the target's own rules undo that. Returns the marks
// of those that it was outside.
uint64_t accept_steer(const AcceptRules *rules, const Mutator *mutator, void *input);
