// One trace or test of contents in a case.
#pragma once

#include "slicefuzz/schema.h"
#include "slicefuzz_engine.h"

typedef enum {
    QUERY_TRACE,
    QUERY_TRANSFORMED_TRACE,
    QUERY_CONTENTS,
    QUERY_TRANSFORMED_CONTENTS
} TraceCall;

typedef enum { NULL_NEITHER, NULL_MINS, NULL_MAXS, NULL_BOTH } NullBox;

// What is traced against: a model of the map, or what CM_TempBoxModel makes of `obstacle`.
typedef enum { AGAINST_MODEL, AGAINST_BOX, AGAINST_CAPSULE } Against;

typedef struct {
    int32_t call;           // a TraceCall
    float start[3], end[3]; // contents are those at `start`
    sf_box box;
    int32_t null_box; // a NullBox
    int32_t mask, capsule;
    int32_t against, model; // an Against; and a handle, which need not be the map's
    sf_box obstacle;
    float origin[3], angles[3]; // of the transformed calls
} TraceQuery;

extern const Field trace_query_fields[];
