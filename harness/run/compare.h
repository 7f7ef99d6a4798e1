// The one comparator.
#pragma once

#include "harness/schema/targets.h"

typedef enum { VERDICT_AGREE, VERDICT_DIVERGE, VERDICT_INCONCLUSIVE } Verdict;

// A symptom is one way to differ: in the outcome, in the order of requests, in whether an event
// happens, or in one field of one.
typedef __uint128_t Symptoms;
enum { SYMPTOM_OUTCOME, SYMPTOM_FIRST_EVENT, MAX_SYMPTOMS = 128, MAX_EVENT_TYPES = 64 };

static inline Symptoms symptom_bit(unsigned symptom) {
    return (Symptoms)1 << symptom;
}

typedef struct {
    const Target *target;
    unsigned count, order; // `order` is the last
    Symptoms premises;
    uint8_t of_event[MAX_EVENT_TYPES]; // its fields' symptoms follow
    uint8_t stream[MAX_EVENT_TYPES];   // events of one stream are lined up against each other
    struct {
        const EventType *event;
        const Field *field;
        Symptoms concern; // all that share its concern
    } symptoms[MAX_SYMPTOMS];
} Comparator;

void comparator_init(Comparator *comparator, const Target *target);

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

// Where a symptom first shows.
Difference compare_locate(const Comparator *comparator, const Observation *left,
                          const Observation *right, unsigned symptom);
