#include "harness/finding/throttle.h"

#include "harness/finding/known.h"
#include "harness/run/cause.h"

enum {
    KIND_BITS = 12,
    MAX_KINDS = (1 << KIND_BITS) / 2,
    DIAGNOSIS_PERCENT = 15,
    KNOWN_CAUSES_PERCENT = 15,
    EXPERIMENTS_IN_A_DIAGNOSIS = 50,
    MICROSECONDS_FOR_A_FIRST_FINDING = 500000,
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
    int64_t start, spent, spent_on_known_causes, last_experiment; // microseconds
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

static bool is_within_share(const Throttle *throttle, int64_t spent, unsigned percent) {
    return throttle->mode == THROTTLE_TIMED &&
           spent * 100 <= (g_get_monotonic_time() - throttle->start) * percent;
}

static bool has_time(const Throttle *throttle, int64_t more) {
    return is_within_share(throttle, throttle->spent + more, DIAGNOSIS_PERCENT);
}

static bool is_due(const Throttle *throttle, const DivergenceKind *kind) {
    switch (novelty_of(throttle, kind)) {
    case NEW_SYMPTOM:
        return true;
    case NEW_KIND:
        return is_urgent(throttle, kind) || has_time(throttle, 0);
    default:
        return kind->count >= kind->due && has_time(throttle, 0);
    }
}

// A build's known differences have dozens of symptoms and classes, and each worker meets them anew.
// So those wait until the time for their diagnosis has been saved up.
static bool must_wait(const Throttle *throttle) {
    int64_t cost = throttle->last_experiment * EXPERIMENTS_IN_A_DIAGNOSIS -
                   (throttle->found == FOUND_NOTHING ? MICROSECONDS_FOR_A_FIRST_FINDING : 0);
    return throttle->mode == THROTTLE_TIMED && !has_time(throttle, cost) &&
           known_fits_all(throttle->pair);
}

bool throttle_admits(Throttle *throttle) {
    DivergenceKind *kind = throttle->last = classify(throttle);
    kind->count++;
    return is_due(throttle, kind) && !must_wait(throttle);
}

bool throttle_admits_known_cause(const Throttle *throttle) {
    return is_within_share(throttle, throttle->spent_on_known_causes, KNOWN_CAUSES_PERCENT);
}

Verdict throttle_find_cause(Throttle *throttle, bool seems_known) {
    int64_t start = g_get_monotonic_time();
    Verdict verdict = cause_find(throttle->pair);
    throttle->last_experiment = g_get_monotonic_time() - start;
    throttle->spent_on_known_causes += seems_known ? throttle->last_experiment : 0;
    return verdict;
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
