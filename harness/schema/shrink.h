// Makes a case smaller and plainer by its fields, for as long as some property holds.
#pragma once

#include "harness/schema/targets.h"

typedef struct {
    const Target *target;
    FloatMode floats;
    void *input;                  // changed in place
    bool (*holds)(void *context); // of the case now in `input`
    void *context;
    int64_t budget;        // nothing more is tried once `effort` has passed it
    int64_t *effort;       // optional; `holds` adds to it, and so does each try, by the case's size
    bool keeps_operations; // see shrinker_may_set()
    // Internal: the last case that was kept, packed.
    void *kept;
    size_t kept_size;
} Shrinker;

void shrinker_init(Shrinker *shrinker);
void shrinker_free(Shrinker *shrinker);

bool shrinker_is_spent(const Shrinker *shrinker);

void shrinker_keep(Shrinker *shrinker);
void shrinker_undo(Shrinker *shrinker);

// Lowers the scale, and removes items of lists and characters of texts. Returns whether it did.
bool shrink_lengths(Shrinker *shrinker);

// Moves numbers towards their defaults, and characters towards 'a'.
bool shrink_values(Shrinker *shrinker);

// A list, text or number in the case.
typedef struct {
    const Field *field;
    void *at;
    bool is_list;
} Spot;

// Without those of its scale.
GArray *case_spots(const Target *target, void *input);

// Where it `keeps_operations`, a field with names takes only "none" or a value that it has
// somewhere among the case's `spots`.
bool shrinker_may_set(const Shrinker *shrinker, const GArray *spots, const Field *field,
                      uint32_t word);

// Of one word.
static inline bool spot_is_number(const Spot *spot) {
    return !spot->is_list && spot->field->type <= FIELD_FLOAT;
}
