// Where in its own code a port died.
#pragma once

#include "slicefuzz/port_side.h"

enum { TRACE_MOST_FRAMES = 48 };

// It holds no pointer, so it can outlive its process.
typedef struct PortTrace {
    uint32_t count;
    uint32_t offsets[TRACE_MOST_FRAMES]; // of instructions in the port's library, innermost first
} PortTrace;

// Of the calling thread's stack. It allocates nothing, so a signal handler can call it. If the
// stack is damaged it may crash, and `trace` then has the frames up to there.
void port_trace_take(const Port *port, PortTrace *trace);

// Adds "in FUNCTION at FILE:LINE" to a death's detail, or as much of that as the port's file tells.
// It names the innermost function that is not of a language's runtime.
void port_trace_explain(Port *port, const PortTrace *trace, Observation *seen);
