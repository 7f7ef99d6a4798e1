// Cases to and from their packed form. Any bytes decode to a valid case, and every one encodes.
#pragma once

#include "harness/schema/targets.h"

// Stored campaigns keep packed cases. A change to this form, or to a target's fields, raises it.
// A new last field need not, since zeros follow the end of the bytes.
enum { CODEC_VERSION = 1 };

// Returns the rule of the target that the bytes broke, if any. The case is valid either way.
const char *case_decode(const Target *target, FloatMode floats, const void *bytes, size_t size,
                        void *input);

// Makes a changed case keep the target's rules again. Returns the one that it broke, if any.
const char *case_constrain(const Target *target, FloatMode floats, void *input);

// `bytes` is word-aligned, with room for target->case_size. Returns how many it used.
size_t case_encode(const Target *target, const void *input, void *bytes);
GBytes *case_pack(const Target *target, const void *input);
void case_unpack(const Target *target, GBytes *packed, void *input);
void case_unpack_as_stored(const Target *target, GBytes *packed, void *input); // no rule applied

// As sf_field_fit(), for a field of two words.
Wide field_fit_wide(const Field *field, FloatMode floats, Wide value);
// What a file that leaves out a wide or float field means. A float's is its `real`.
Wide field_wide_default(const Field *field);

// Whether `floats` allows every float of the case.
bool case_fits_floats(const Target *target, FloatMode floats, GBytes *packed);

// The narrowest mode that allows each float of the case, whatever the target computes from them.
FloatMode case_floats(const Target *target, const void *input);

static inline uint32_t float_bits(float real) {
    uint32_t word;
    memcpy(&word, &real, sizeof word);
    return word;
}

static inline bool field_is_single(const Field *field) {
    return field->type == FIELD_FLOAT || field->type == FIELD_RESULT;
}

// Whether a field of a case or of an event holds floats or doubles. The next two are for those.
static inline bool field_is_real(const Field *field) {
    return field_is_single(field) || field->type == FIELD_DOUBLE || field->type == FIELD_FLOAT64;
}

double field_real(const Field *field, const void *value);
void field_set_real(const Field *field, void *value, double real);

void text_set(AnyText *text, const char *value); // it must have the room

// Brings each number within its range, and each float within the mode.
void case_fit(const Target *target, FloatMode floats, void *input);
