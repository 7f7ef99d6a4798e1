// A table of fields, flattened for the codec: neighbouring numbers become one copy, and those with
// a range are listed apart.
#pragma once

#include "harness/schema/targets.h"

typedef struct CodecPlan CodecPlan;

typedef struct {
    const Field *field; // a text or a sequence; NULL for bytes that are packed as they are
    uint32_t offset, size;
    CodecPlan *item; // of a sequence: a list, or an array that is not spelled out
} CodecStep;

typedef struct {
    const Field *field;
    uint32_t offset;
    bool is_range; // of 32-bit integers
} CodecFit;

struct CodecPlan {
    GArray *steps;
    GArray *ranges, *reals; // of CodecFit; the reals need fitting only in a narrow float mode
    bool is_dense;          // its struct is its own packed form
    bool is_cached;
};

const CodecPlan *codec_plan_get(const Target *target);
void codec_plan_release(const CodecPlan *plan);
