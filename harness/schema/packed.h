// Walking packed words by their fields.
#pragma once

#include "harness/schema/targets.h"

// The end of one value, or of a whole field with its count; NULL if it would pass `end`.
const uint32_t *packed_skip_value(const Field *field, const uint32_t *at, const uint32_t *end);
const uint32_t *packed_skip_field(const Field *field, const uint32_t *at, const uint32_t *end);

// How many values the field at `*at` has. Steps over a list's count.
static inline uint32_t packed_count(const Field *field, const uint32_t **at) {
    return field->capacity ? *(*at)++ : field->repeat ? field->repeat : 1;
}

// Calls `visit` for each value of those fields that is no record, and with `is_count` for the count
// of each list. Returns the place after them.
typedef void PackedVisitor(void *context, const Field *field, const uint32_t *value, bool is_count);
const uint32_t *packed_visit(const Field *fields, const uint32_t *at, PackedVisitor *visit,
                             void *context);

// Whether the event at `event` is one of the target's, and its fields fill it exactly.
bool packed_is_event(const Target *target, const uint32_t *event, const uint32_t *end);

// For a run that went wrong: drops its outputs, which mean nothing, and all from the first event
// that is not whole. Of an endless run it keeps the start.
void observation_trim(const Target *target, Observation *seen);
