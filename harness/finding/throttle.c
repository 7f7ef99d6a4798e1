#include "harness/finding/throttle.h"

enum {
    KIND_BITS = 12,
    MAX_KINDS = (1 << KIND_BITS) / 2,
    DIAGNOSIS_PERCENT = 15,
};

// The cases that look alike before a diagnosis. They may still have several causes.
typedef struct {
    Symptoms symptoms;
    unsigned class;
    bool used;
    uint64_t count;
    uint64_t due; // the count at which another is diagnosed; 0 until the first has been
} DivergenceKind;

// What a diverging case has that no diagnosed one had.
typedef enum { NEW_SYMPTOM, NEW_KIND, NEW_NOTHING } Novelty;

// The gravest finding so far.
typedef enum { FOUND_NOTHING, FOUND_KNOWN, FOUND_UNKNOWN } Found;

struct Throttle {
    Pair *pair;
    ThrottleMode mode;
    DivergenceKind kinds[1 << KIND_BITS], overflow[CLASS_COUNT];
    unsigned kind_count;
    DivergenceKind *last;
    Symptoms last_port_faults, port_faults; // of the last case, and of all that were diagnosed
    uint8_t diagnoses[CLASS_COUNT][MAX_SYMPTOMS];
    Symptoms exhausted[CLASS_COUNT]; // they have had all their diagnoses
    Found found;
    int64_t start, spent; // microseconds
};

Throttle *throttle_new(Pair *pair, ThrottleMode mode) {
    Throttle *throttle = g_new0(Throttle, 1);
    throttle->pair = pair;
    throttle->mode = mode;
    throttle->start = g_get_monotonic_time();
    return throttle;
}

void throttle_free(Throttle *throttle) {
    g_free(throttle);
}

static DivergenceKind *find_kind(Throttle *throttle, Symptoms symptoms, unsigned class) {
    uint64_t hash = ((uint64_t)symptoms + 3 * (uint64_t)(symptoms >> 64)) * 0x9e3779b97f4a7c15;
    for (size_t i = hash >> (64 - KIND_BITS);; i++) {
        DivergenceKind *kind = &throttle->kinds[i % G_N_ELEMENTS(throttle->kinds)];
        if (kind->used && (kind->symptoms != symptoms || kind->class != class))
            continue;
        if (!kind->used && throttle->kind_count == MAX_KINDS)
            kind = &throttle->overflow[class];
        else
            throttle->kind_count += !kind->used;
        kind->symptoms = symptoms;
        kind->class = class;
        kind->used = true;
        return kind;
    }
}

static DivergenceKind *classify(Throttle *throttle) {
    Pair *pair = throttle->pair;
    throttle->last_port_faults = 0;
    // The reference need not run for what is on record as the port's fault, until that is due.
    if (throttle->mode == THROTTLE_TIMED && throttle->found == FOUND_UNKNOWN) {
        DivergenceKind *ports_own = find_kind(throttle, pair->symptoms, CLASS_PORTS_OWN);
        if (ports_own->count + 1 < ports_own->due)
            return ports_own;
    }
    unsigned class = pair_divergence_class(pair);
    if (class == CLASS_PORTS_OWN)
        throttle->last_port_faults = pair_port_faults(pair);
    return find_kind(throttle, pair->symptoms, class);
}

static Novelty novelty_of(const Throttle *throttle, const DivergenceKind *kind) {
    if ((kind->symptoms & ~throttle->exhausted[kind->class]) ||
        (throttle->last_port_faults & ~throttle->port_faults))
        return NEW_SYMPTOM;
    return kind->due ? NEW_NOTHING : NEW_KIND;
}

// Whether a new kind must not wait for a time that might never come.
static bool is_urgent(const Throttle *throttle, const DivergenceKind *kind) {
    if (!throttle->pair->sides->reference) // then any kind may be the port's own
        return true;
    // Known differences mix in countless ways, and the port has no part in those.
    return throttle->found == FOUND_NOTHING ||
           (throttle->found == FOUND_KNOWN && kind->class % CLASSES_OF_A_CAUSE == CLASS_PORTS_OWN);
}

static bool has_time(const Throttle *throttle) {
    return throttle->mode == THROTTLE_TIMED &&
           throttle->spent * 100 <= (g_get_monotonic_time() - throttle->start) * DIAGNOSIS_PERCENT;
}

bool throttle_admits(Throttle *throttle) {
    DivergenceKind *kind = throttle->last = classify(throttle);
    kind->count++;
    switch (novelty_of(throttle, kind)) {
    case NEW_SYMPTOM:
        return true;
    case NEW_KIND:
        return is_urgent(throttle, kind) || has_time(throttle);
    default:
        return kind->count >= kind->due && has_time(throttle);
    }
}

static void count_diagnosis(Throttle *throttle) {
    DivergenceKind *kind = throttle->last;
    kind->due = kind->count + 1 + kind->count / 2;
    throttle->port_faults |= throttle->last_port_faults;
    Symptoms *exhausted = &throttle->exhausted[kind->class];
    for (Symptoms left = kind->symptoms & ~*exhausted; left; left &= left - 1) {
        unsigned symptom = symptoms_first(left);
        if (++throttle->diagnoses[kind->class][symptom] == 3 || throttle->mode != THROTTLE_THRICE)
            *exhausted |= symptom_bit(symptom);
    }
}

GPtrArray *throttle_diagnose(Throttle *throttle, char **reason) {
    int64_t start = g_get_monotonic_time();
    count_diagnosis(throttle);
    GPtrArray *findings = findings_diagnose(throttle->pair, reason);
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        Found found = finding->known      ? FOUND_KNOWN
                      : finding->emulator ? FOUND_NOTHING
                                          : FOUND_UNKNOWN;
        throttle->found = MAX(throttle->found, found);
    }
    throttle->spent += g_get_monotonic_time() - start;
    return findings;
}
