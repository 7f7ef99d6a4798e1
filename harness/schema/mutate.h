// Makes and changes cases by their fields. The result is always a valid case.
#pragma once

#include "harness/schema/steering.h"
#include "harness/schema/targets.h"

// As steering_allows(), and true if the mutator has no steering.
bool mutator_may(Mutator *mutator, const void *subject, Change change);

// A fresh case whose lists have about `size` items.
void case_generate(Mutator *mutator, void *input, uint32_t size);

// One small change, or a few.
void case_mutate(Mutator *mutator, void *input);

// Takes a field, or a run of a list's items, from another case.
void case_splice(Mutator *mutator, void *input, const void *other);

// ---- For other ways to change a case ----

// Makes a changed case valid again.
void mutator_constrain(const Mutator *mutator, void *input);
void mutator_run_hook(Mutator *mutator, void (*hook)(void *, Mutator *), void *input);

// New items are fresh, or repeat the old ones.
void mutator_resize_list(Mutator *mutator, const Field *field, AnyList *list, uint32_t count);
// Gives one member of a run of items the same value, or values that count up.
void mutator_fill_column(Mutator *mutator, const Field *field, AnyList *list);
