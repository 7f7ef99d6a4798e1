// The declaration of one function or variable.
#pragma once

#include "harness/pack/draft_signature.h"

typedef struct {
    const Image *image;
    const Image *file; // the same, without the names that a pack's search has added
    GString *typedefs; // NULL keeps each declaration on one line
} Drafter;

char *line_target(const Drafter *drafter, const Signature *signature, const char *name);
char *line_supplied(const Drafter *drafter, const Signature *signature);

// The variable that holds `address`, or else as much there as `globals` shows to be one.
Symbol line_find_variable(const Image *image, const Use *globals, uint64_t address);

char *line_global(const Drafter *drafter, const Use *globals, Symbol variable, bool is_written);
