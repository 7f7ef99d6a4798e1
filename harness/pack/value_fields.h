// The fields in which a side's values are observed, and helpers for any table of fields.
#pragma once

#include "harness/pack/shape.h"

// With no range. A float of an event is a computed one.
Field number_field_of(const Shape *shape, bool is_observed);

// What a pointer that may be null adds to the field of its items, which may have a size of 0.
Field field_optional(Field items, const Shape *pointer);

// As an array, or as a list. One that is either already becomes a record's "value" first.
Field field_repeated(Field field, uint32_t count);
Field field_listed(Field field, uint32_t least, uint32_t most);

// `name`, with underscores after it until no item of the array has it. Items begin with their name.
const char *fields_unused_name(const GArray *named, const char *name);

// Whether a supplied callee's reply has something for this parameter to point at.
bool is_written_by_callee(const Shape *parameter);

// Where a pointer leads. The target's buffers follow these.
enum { INTO_NULL, INTO_UNWRITTEN, INTO_ELSEWHERE, INTO_FIRST_BUFFER };

// How the items of a pointer or an array are observed. They are *found* if they lie in memory that
// the case did not make, where all after a text's end means nothing.
typedef enum { SEEN_NOT, SEEN_EACH, SEEN_LISTED, SEEN_BUFFER, SEEN_BYTES, SEEN_TEXT } Observed;
Observed observed_as(const Shape *shape, bool is_found);

typedef struct {
    const char *const *places; // the names of INTO_NULL and the rest
    uint32_t place_count;
} Places;

// Each has a size of 0 if there is nothing to observe.
Field observed_value(const Places *places, const Shape *shape, bool is_found);
Field observed_items(const Places *places, const Shape *shape, bool is_found);
// A supplied callee's argument: for a pointer, what it points at.
Field observed_argument(const Places *places, const Shape *shape);
bool is_observed_by_items(const Shape *argument);
