// What one side did with a case: a stream of events, which are its service requests and then its
// outputs. Freestanding: services append to it in the guest and on the host with the same code.
#pragma once

#include "slicefuzz/schema.h"

// Unwritten memory holds this, on both sides.
enum { PATTERN_BYTE = 0xa5 };
#define PATTERN_WORD 0xa5a5a5a5U
#define PATTERN_POINTER 0xa5a5a5a5a5a5a5a5U

typedef struct {
    const char *name; // NULL ends a table
    const Field *fields;
    // Differences with one concern can cause each other, so triage looks for one cause among them.
    // A field has its event's concern unless it names its own.
    const char *concern;
    bool is_output;
    bool is_premise; // sides that differ in it did not get the same case
    bool is_query;   // no later event depends on what was computed for it
} EventType;

// Events of every target. A target's own are numbered from EVENT_FIRST_OWN.
enum { EVENT_MESSAGE, EVENT_ERROR, EVENT_STRAY_WRITE, EVENT_FLOAT_CONTROL, EVENT_FIRST_OWN };

enum { CHANNEL_CONSOLE, CHANNEL_DEVELOPER }; // of a message

typedef enum {
    OUTCOME_RETURNED,
    OUTCOME_ERROR, // the program's own: the error event has its code and text
    OUTCOME_FAULT,
    OUTCOME_BUDGET,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_DECLINED, // by a side that cannot take the case; the detail is its reason
} Outcome;

enum {
    OBSERVATION_BYTES = 16 << 20, // a side that fills it has spent its budget
    EVENT_TYPE_BITS = 8,
};

typedef struct {
    uint32_t used;        // words
    uint32_t outcome;     // an Outcome
    uint32_t wrote_input; // its fault was a write to an input, which is a finding by itself
    uint32_t progress[5]; // for services to keep their place in; 0 when a case starts
    char detail[988];     // about a fault or an inconclusive run; never compared
    // A target may set it once: a message's %p then counts only as null or not.
    uint32_t takes_addresses;
    // Each event is a word with its type and, above that, its length; then its packed fields.
    uint32_t words[(OBSERVATION_BYTES - 1024) / 4];
} Observation;

// Starts an event of `count` words, and returns them for the caller to fill. Nothing is checked:
// an inaccessible page follows the observation, and the fault there is a spent budget.
static inline uint32_t *observe(Observation *seen, uint32_t type, uint32_t count) {
    uint32_t *event = seen->words + seen->used;
    seen->used += 1 + count;
    event[0] = type | count << EVENT_TYPE_BITS;
    return event + 1;
}

static inline void observe_word(Observation *seen, uint32_t type, uint32_t word) {
    *observe(seen, type, 1) = word;
}

// Copies words, as bits, and returns the place after them.
static inline uint32_t *put_words(uint32_t *to, const void *from, uint32_t count) {
    __builtin_memcpy(to, from, count * sizeof *to);
    return to + count;
}

#ifndef GUEST

static inline uint32_t event_type(const uint32_t *event) {
    return *event & ((1U << EVENT_TYPE_BITS) - 1);
}

static inline const uint32_t *event_next(const uint32_t *event) {
    return event + 1 + (*event >> EVENT_TYPE_BITS);
}

void sf_observation_clear(Observation *seen);
void sf_observation_copy(Observation *to, const Observation *from);
const char *sf_outcome_name(Outcome outcome);

// For events of unknown length: begin, append, end.
static inline uint32_t *sf_observe_begin(Observation *seen, uint32_t type) {
    return observe(seen, type, 0) - 1;
}

static inline void sf_observe_append(Observation *seen, const void *words, uint32_t count) {
    put_words(seen->words + seen->used, words, count);
    seen->used += count;
}

static inline void sf_observe_append_word(Observation *seen, uint32_t word) {
    seen->words[seen->used++] = word;
}

static inline void sf_observe_append_text(Observation *seen, const char *text, size_t length) {
    sf_observe_append_word(seen, length);
    uint32_t *words = seen->words + seen->used;
    words[length / 4] = 0;
    __builtin_memcpy(words, text, length);
    seen->used += text_words(length);
}

static inline void sf_observe_end(Observation *seen, uint32_t *event) {
    *event |= (uint32_t)(seen->words + seen->used - event - 1) << EVENT_TYPE_BITS;
}

void sf_observe_stray_write(Observation *seen, const char *near, int32_t offset, uint8_t byte);

// One for each conversion of a printf-style format.
typedef union {
    int32_t integer;
    double real;
    const char *text;
} Argument;

#endif
