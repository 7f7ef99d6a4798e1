// The one comparator.
#pragma once

#include "harness/schema/targets.h"

typedef enum {
    VERDICT_AGREE,
    VERDICT_DIVERGE,
    VERDICT_INCONCLUSIVE,
    VERDICT_SKIPPED, // the port has declined the case, or it is outside the user's limits
} Verdict;

// A symptom is one way to differ: in the outcome, in the order of requests, in whether an event
// happens, or in one field of one.
typedef __uint128_t Symptoms;
enum { SYMPTOM_OUTCOME, SYMPTOM_FIRST_EVENT, MAX_SYMPTOMS = 128, MAX_EVENT_TYPES = 64 };

static inline Symptoms symptom_bit(unsigned symptom) {
    return (Symptoms)1 << symptom;
}

// An event, or a field of one, that the user does not want compared.
typedef struct {
    uint32_t event;
    GPtrArray *path; // of Field, from the event's own inwards; empty for the whole event
    uint64_t mark;   // a bit that says whose it is
} Mask;

typedef struct {
    const Target *target;
    unsigned count, order; // `order` is the last
    Symptoms premises;
    Symptoms of_floats;                // the fields that hold any
    const GArray *masks;               // of Mask, or NULL
    uint64_t masked_events;            // a bit for each type that is masked whole
    uint8_t of_event[MAX_EVENT_TYPES]; // its fields' symptoms follow
    uint8_t stream[MAX_EVENT_TYPES];   // events of one stream are lined up against each other
    struct {
        const EventType *event;
        const Field *field;
        Symptoms concern; // all that share its concern
    } symptoms[MAX_SYMPTOMS];
} Comparator;

void comparator_init(Comparator *comparator, const Target *target);
void comparator_set_masks(Comparator *comparator, const GArray *masks); // they must last

// If they diverge, `symptoms` gets every way in which they do, as far as they can be lined up.
Verdict compare(const Comparator *comparator, const Observation *left, const Observation *right,
                Symptoms *symptoms);

static inline Verdict compare_verdict(const Comparator *comparator, const Observation *left,
                                      const Observation *right) {
    return compare(comparator, left, right, &(Symptoms){0});
}

unsigned symptoms_first(Symptoms symptoms);

typedef struct {
    unsigned symptom;
    const uint32_t *events[2]; // on each side; NULL where that side has none
    const uint32_t *words[2];  // the first that differ, when it is in a field
    const Field *leaf;         // the field of those words
    char path[96];             // as "clusters[3]"
} Difference;

typedef struct {
    // Optional. Gets each difference that no mask covers, without its `path`, and returns whether
    // to go on as if it were none.
    bool (*overlooks)(void *context, const Difference *difference);
    void *context;
    uint64_t marks; // gains those of the masks that have covered a difference
} Leniency;

Verdict compare_leniently(const Comparator *comparator, const Observation *left,
                          const Observation *right, Leniency *leniency, Symptoms *symptoms);

// Where a symptom first shows.
Difference compare_locate(const Comparator *comparator, const Observation *left,
                          const Observation *right, Leniency leniency, unsigned symptom);
