#include "harness/schema/steering.h"

#include <glib.h>

enum {
    RISK_BITS = 12, // changes that share a place share a risk
    MOST_CHANGES = 16,
    DEATH_SHARE = 8, // deaths take one part in so many of the time
    LONGEST_DEBT = G_USEC_PER_SEC / 10,
    LONGEST_ODDS = 1024,
};

static const float least_risk = 1.0F / 4096, first_risk = 1.0F / 64, learning_rate = 1.0F / 32;

// Where all changes are alike, refusing them gains nothing. These balance at eight refusals for
// each change that is made.
static const float rise_for_refusal = 1.01F, fall_for_change = 0.923F;

struct Steering {
    float risks[1 << RISK_BITS]; // of a death, from 0 to 1
    float tolerated; // in debt, a riskier change is made so rarely that it kills no more often
    float *changes[MOST_CHANGES];
    unsigned change_count;
    int64_t paid_at; // when the deaths so far will have had no more than their share
    bool is_in_debt;
};

Steering *steering_new(void) {
    Steering *steering = g_new0(Steering, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(steering->risks); i++)
        steering->risks[i] = first_risk;
    steering->tolerated = 2 * least_risk;
    return steering;
}

bool steering_allows(Steering *steering, Random *random, const void *subject, Change change) {
    uint64_t hash = ((uintptr_t)subject * 16 + change) * 0x9e3779b97f4a7c15;
    float *risk = &steering->risks[hash >> (64 - RISK_BITS)];
    if (steering->is_in_debt && *risk > steering->tolerated &&
        !random_one_in(random, MIN(*risk / steering->tolerated, LONGEST_ODDS))) {
        steering->tolerated *= rise_for_refusal;
        return false;
    }
    steering->tolerated = MAX(steering->tolerated * fall_for_change, 2 * least_risk);
    if (steering->change_count < MOST_CHANGES)
        steering->changes[steering->change_count++] = risk;
    return true;
}

// A death is blamed on each of the case's changes by its risk, so that the harmless ones are not
// taken for the one that they came with.
void steering_learn(Steering *steering, int64_t wasted, int64_t clock) {
    float total = 0;
    for (unsigned i = 0; wasted && i < steering->change_count; i++)
        total += *steering->changes[i];
    for (unsigned i = 0; i < steering->change_count; i++) {
        float *risk = steering->changes[i], blame = wasted ? *risk / total : 0;
        *risk = MAX(*risk + (blame - *risk) * learning_rate, least_risk);
    }
    steering->change_count = 0;
    if (wasted)
        steering->paid_at = MIN(MAX(steering->paid_at, clock - wasted) + wasted * DEATH_SHARE,
                                clock + LONGEST_DEBT);
    steering->is_in_debt = clock < steering->paid_at;
}
