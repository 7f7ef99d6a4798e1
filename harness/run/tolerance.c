#include "harness/run/tolerance.h"

#include "harness/schema/codec.h"

#include <math.h>

// Of a float, or of an event at its first word.
typedef struct {
    double below, above; // how far the float has moved
    Symptoms unstable;   // the concerns in which anything else of the event has changed
} Variation;

typedef struct {
    Observation *seen;
    GHashTable *variations; // by offset
    ptrdiff_t
        unaligned_from[MAX_EVENT_TYPES]; // for each stream: where another mode had other events
    bool varies_in_order;
} SideVariation;

// A difference that is explained only if it does not stay in nearby cases.
typedef struct {
    double size;
    bool has_stayed; // in the nearby case in hand
} Doubt;

struct Tolerance {
    const Comparator *comparator;
    SideVariation sides[2];
    GHashTable *doubts; // by key_of()
    double scale;
    // A float has lost most of its bits. What follows from it may differ where no mode shows that.
    bool has_cancellation;
    // Of the comparison in hand.
    const Observation *compared[2];
    SideVariation *varied;
    bool has_excused;
};

static GHashTable *table_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

Tolerance *tolerance_new(const Comparator *comparator, const Observation *left,
                         const Observation *right) {
    Tolerance *tolerance = g_new(Tolerance, 1);
    *tolerance = (Tolerance){comparator, .doubts = table_new()};
    for (int i = 0; i < 2; i++) {
        SideVariation *side = &tolerance->sides[i];
        const Observation *seen = i ? right : left;
        side->seen = g_memdup2(seen, offsetof(Observation, words) + seen->used * sizeof(uint32_t));
        side->variations = table_new();
        for (unsigned stream = 0; stream < MAX_EVENT_TYPES; stream++)
            side->unaligned_from[stream] = PTRDIFF_MAX;
    }
    return tolerance;
}

void tolerance_free(Tolerance *tolerance) {
    for (int side = 0; side < 2; side++) {
        g_free(tolerance->sides[side].seen);
        g_hash_table_unref(tolerance->sides[side].variations);
    }
    g_hash_table_unref(tolerance->doubts);
    g_free(tolerance);
}

const Observation *tolerance_observation(const Tolerance *tolerance, int side) {
    return tolerance->sides[side].seen;
}

// NULL stands for the end.
static ptrdiff_t offset_of(const Tolerance *tolerance, int side, const uint32_t *word) {
    const Observation *seen = tolerance->compared[side];
    return word ? word - seen->words : seen->used;
}

static unsigned stream_of(const Tolerance *tolerance, const Difference *difference) {
    return tolerance->comparator->stream[event_type(difference->events[!difference->events[0]])];
}

// Right less left, or NaN unless both are numbers of a float field.
static double distance_of(const Difference *difference) {
    const Field *leaf = difference->leaf;
    return leaf && field_is_real(leaf)
               ? field_real(leaf, difference->words[1]) - field_real(leaf, difference->words[0])
               : NAN;
}

static Variation *variation_at(SideVariation *side, ptrdiff_t offset) {
    Variation *variation = g_hash_table_lookup(side->variations, (void *)offset);
    if (!variation)
        g_hash_table_insert(side->variations, (void *)offset, variation = g_new0(Variation, 1));
    return variation;
}

static bool note_variation(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    SideVariation *side = tolerance->varied;
    ptrdiff_t event = offset_of(tolerance, 0, difference->events[0]);
    double distance = distance_of(difference);
    if (difference->symptom == tolerance->comparator->order) {
        side->varies_in_order = true;
    } else if (!difference->leaf) {
        ptrdiff_t *from = &side->unaligned_from[stream_of(tolerance, difference)];
        *from = MIN(*from, event);
    } else if (isnan(distance)) {
        variation_at(side, event)->unstable |=
            tolerance->comparator->symptoms[difference->symptom].concern;
    } else {
        Variation *variation = variation_at(side, offset_of(tolerance, 0, difference->words[0]));
        variation->below = MAX(variation->below, -distance);
        variation->above = MAX(variation->above, distance);
    }
    return true;
}

static Leniency leniency_with(Tolerance *tolerance, const Observation *left,
                              const Observation *right,
                              bool (*overlooks)(void *, const Difference *)) {
    tolerance->compared[0] = left;
    tolerance->compared[1] = right;
    return (Leniency){overlooks, tolerance};
}

static Symptoms compare_with(Tolerance *tolerance, const Observation *left,
                             const Observation *right,
                             bool (*overlooks)(void *, const Difference *)) {
    Leniency leniency = leniency_with(tolerance, left, right, overlooks);
    Symptoms symptoms;
    Verdict verdict = compare_leniently(tolerance->comparator, left, right, &leniency, &symptoms);
    return verdict > VERDICT_DIVERGE ? symptom_bit(SYMPTOM_OUTCOME) : symptoms;
}

void tolerance_add_mode(Tolerance *tolerance, int side, const Observation *seen) {
    tolerance->varied = &tolerance->sides[side];
    compare_with(tolerance, tolerance->varied->seen, seen, note_variation);
}

static const Variation *variation_of(const Tolerance *tolerance, int side, const uint32_t *word) {
    return word ? g_hash_table_lookup(tolerance->sides[side].variations,
                                      (void *)offset_of(tolerance, side, word))
                : NULL;
}

// The exact result lies within each side's spread. A constant or a library function may be off by
// a unit in the last place and not vary at all, but a copy may not.
static bool is_within_spread(const Tolerance *tolerance, const Difference *difference) {
    const Field *leaf = difference->leaf;
    double distance = fabs(distance_of(difference)), spread = 0;
    if (isnan(distance))
        return false;
    bool is_computed = leaf->type != FIELD_FLOAT;
    for (int side = 0; side < 2; side++) {
        const Variation *variation = variation_of(tolerance, side, difference->words[side]);
        is_computed |= variation != NULL;
        spread += variation ? variation->below + variation->above : 0;
    }
    double left = field_real(leaf, difference->words[0]);
    double right = field_real(leaf, difference->words[1]);
    double next =
        field_is_single(leaf) ? nextafterf((float)left, (float)right) : nextafter(left, right);
    return is_computed && (distance <= spread || next == right);
}

static bool is_unstable(const Tolerance *tolerance, const Difference *difference) {
    for (int i = 0; i < 2; i++) {
        const SideVariation *side = &tolerance->sides[i];
        const Variation *event = variation_of(tolerance, i, difference->events[i]);
        if (difference->symptom == tolerance->comparator->order
                ? side->varies_in_order
                : (event && event->unstable & symptom_bit(difference->symptom)) ||
                      offset_of(tolerance, i, difference->events[i]) >=
                          side->unaligned_from[stream_of(tolerance, difference)])
            return true;
    }
    return false;
}

// `scale` is the size of the operands, or 0.
static bool is_small(const Difference *difference, double scale) {
    double distance = fabs(distance_of(difference));
    return isfinite(distance) &&
           distance <= MAX(0x1p-16 * fabs(field_real(difference->leaf, difference->words[0])),
                           0x1p-20 * scale);
}

static void *key_of(const Tolerance *tolerance, const Difference *difference) {
    const uint32_t *word = difference->leaf ? difference->words[0] : difference->events[0];
    return (void *)(offset_of(tolerance, 0, word) * MAX_SYMPTOMS + difference->symptom);
}

static bool note_cancellation(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    tolerance->has_cancellation |=
        is_within_spread(tolerance, difference) && !is_small(difference, 0);
    return true;
}

static bool is_in_doubt(const Tolerance *tolerance, const Difference *difference) {
    if (is_within_spread(tolerance, difference))
        return tolerance->scale && !is_small(difference, tolerance->scale);
    return is_unstable(tolerance, difference) ? tolerance->scale != 0 : tolerance->has_cancellation;
}

static bool note_doubt(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    if (is_in_doubt(tolerance, difference))
        g_hash_table_insert(tolerance->doubts, key_of(tolerance, difference),
                            g_memdup2(&(Doubt){distance_of(difference)}, sizeof(Doubt)));
    return true;
}

bool tolerance_find_doubts(Tolerance *tolerance, double scale) {
    tolerance->scale = scale;
    compare_with(tolerance, tolerance->sides[0].seen, tolerance->sides[1].seen, note_cancellation);
    compare_with(tolerance, tolerance->sides[0].seen, tolerance->sides[1].seen, note_doubt);
    return g_hash_table_size(tolerance->doubts);
}

static bool note_nearby(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    Doubt *doubt = g_hash_table_lookup(tolerance->doubts, key_of(tolerance, difference));
    if (doubt)
        doubt->has_stayed = !(fabs(distance_of(difference) - doubt->size) > fabs(doubt->size) / 2);
    return true;
}

static gboolean has_gone(void *key, void *value, void *unused) {
    (void)key, (void)unused;
    Doubt *doubt = value;
    bool has_stayed = doubt->has_stayed;
    doubt->has_stayed = false;
    return !has_stayed;
}

bool tolerance_add_nearby(Tolerance *tolerance, const Observation *left, const Observation *right) {
    if (!compare_with(tolerance, left, right, note_nearby)) // else the two could not be compared
        g_hash_table_foreach_remove(tolerance->doubts, has_gone, NULL);
    return g_hash_table_size(tolerance->doubts);
}

static bool is_explained(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    bool explained = (is_within_spread(tolerance, difference) ||
                      is_unstable(tolerance, difference) || tolerance->has_cancellation) &&
                     !g_hash_table_contains(tolerance->doubts, key_of(tolerance, difference));
    tolerance->has_excused |= explained;
    return explained;
}

Symptoms tolerance_rest(Tolerance *tolerance, bool *has_excused) {
    Symptoms rest =
        compare_with(tolerance, tolerance->sides[0].seen, tolerance->sides[1].seen, is_explained);
    *has_excused = tolerance->has_excused;
    return rest;
}

Leniency tolerance_leniency(Tolerance *tolerance, const Observation *left,
                            const Observation *right) {
    return leniency_with(tolerance, left, right, is_explained);
}
