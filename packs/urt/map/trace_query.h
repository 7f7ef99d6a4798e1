// One trace or test of contents in a case.
#pragma once

#include "packs/urt/targets/loop.h"
#include "slicefuzz/record.h"
#include "slicefuzz_engine.h"

typedef enum {
    QUERY_TRACE,
    QUERY_TRANSFORMED_TRACE,
    QUERY_CONTENTS,
    QUERY_TRANSFORMED_CONTENTS
} TraceCall;

enum { MAX_TRACE_QUERIES = 128 }; // in a case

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

static inline bool query_is_trace(const TraceQuery *query) {
    return query->call <= QUERY_TRANSFORMED_TRACE;
}

extern const Field trace_query_fields[];
extern const Field trace_result_fields[]; // of an sf_trace

// The events of the queries. A trace is one field, since a wrong one can show in any of its words.
#define TRACE_EVENTS                                                                               \
    {"trace", FIELDS({"result", FIELD_RECORD, .members = trace_result_fields}), "trace",           \
     .is_output = true, .is_query = true},                                                         \
    {                                                                                              \
        "contents", FIELDS({"result", FIELD_WORD}), "contents", .is_output = true                  \
    }
enum { TRACE_EVENT_COUNT = 2 };

struct MapSide;

// `result` is an output for an sf_trace, and `first_event` the first of TRACE_EVENTS.
void trace_queries_run(struct MapSide *side, const TraceQuery *queries, uint32_t count,
                       const Loop *loop, Record result, uint32_t first_event);
