#include "harness/run/tolerance.h"

#include "harness/schema/codec.h"

#include <math.h>

// The modes sample an error, and do not bound it.
enum { SPREADS = 4 };

// Of a float, or of an event at its first word.
typedef struct {
    double below, above;   // how far the float has moved
    Symptoms unstable;     // the concerns in which anything else of the event has changed
    bool varies_in_set_up; // of an event
} Variation;

typedef struct {
    Observation *seen;
    GHashTable *variations; // by offset
    ptrdiff_t
        unaligned_from[MAX_EVENT_TYPES]; // for each stream: where another mode had other events
    bool varies_in_order;
} SideVariation;

// What nearby cases have made of a difference.
typedef struct {
    double size;
    bool has_stayed; // in the nearby case in hand
    bool has_gone;   // in any
} Fate;

struct Tolerance {
    const Comparator *comparator;
    SideVariation sides[2];
    GArray *differences; // of Difference: all between the two sides
    GHashTable *fates;   // of each difference, by key_of()
    double scale;
    bool is_undefined_in_a_mode;
    // A float has lost most of its bits. What follows from it may differ where no mode shows that.
    bool has_cancellation;
    GHashTable *cancelled_queries; // the left events of which that holds, and nothing follows
    // Of the comparison in hand.
    const Observation *compared[2];
    SideVariation *varied;
    bool is_from_set_up, has_excused;
    Unsettled unsettled;
};

static GHashTable *table_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void tolerance_free(Tolerance *tolerance) {
    for (int side = 0; side < 2; side++) {
        g_free(tolerance->sides[side].seen);
        g_hash_table_unref(tolerance->sides[side].variations);
    }
    g_array_unref(tolerance->differences);
    g_hash_table_unref(tolerance->fates);
    g_hash_table_unref(tolerance->cancelled_queries);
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

static bool is_of_query(const Tolerance *tolerance, const Difference *difference) {
    return difference->leaf && tolerance->comparator->symptoms[difference->symptom].event->is_query;
}

static bool note_variation(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    SideVariation *side = tolerance->varied;
    ptrdiff_t event = offset_of(tolerance, 0, difference->events[0]);
    double distance = distance_of(difference);
    if (tolerance->is_from_set_up && !is_of_query(tolerance, difference)) // such as a checksum
        return true;
    if (tolerance->is_from_set_up)
        variation_at(side, event)->varies_in_set_up = true;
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

static void *key_of(const Tolerance *tolerance, const Difference *difference) {
    const uint32_t *word = difference->leaf ? difference->words[0] : difference->events[0];
    return (void *)(offset_of(tolerance, 0, word) * MAX_SYMPTOMS + difference->symptom);
}

static Symptoms compare_own(Tolerance *tolerance, bool (*overlooks)(void *, const Difference *)) {
    return compare_with(tolerance, tolerance->sides[0].seen, tolerance->sides[1].seen, overlooks);
}

// Far quicker than comparing them again.
static void visit_own(Tolerance *tolerance, void (*visit)(Tolerance *, const Difference *)) {
    for (int side = 0; side < 2; side++)
        tolerance->compared[side] = tolerance->sides[side].seen;
    for (unsigned i = 0; i < tolerance->differences->len; i++)
        visit(tolerance, &g_array_index(tolerance->differences, Difference, i));
}

static bool note_difference(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    g_array_append_vals(tolerance->differences, difference, 1);
    g_hash_table_insert(tolerance->fates, key_of(tolerance, difference),
                        g_memdup2(&(Fate){distance_of(difference)}, sizeof(Fate)));
    return true;
}

Tolerance *tolerance_new(const Comparator *comparator, const Observation *left,
                         const Observation *right, double scale) {
    Tolerance *tolerance = g_new(Tolerance, 1);
    *tolerance = (Tolerance){
        comparator, .differences = g_array_new(false, false, sizeof(Difference)),
        .fates = table_new(), .scale = scale, .cancelled_queries = g_hash_table_new(NULL, NULL)};
    for (int i = 0; i < 2; i++) {
        SideVariation *side = &tolerance->sides[i];
        side->seen = observation_duplicate(i ? right : left);
        side->variations = table_new();
        for (unsigned stream = 0; stream < MAX_EVENT_TYPES; stream++)
            side->unaligned_from[stream] = PTRDIFF_MAX;
    }
    compare_own(tolerance, note_difference);
    return tolerance;
}

static bool have_same_events(const Observation *own, const Observation *other) {
    const uint32_t *event = own->words, *end = event + own->used;
    while (own->used == other->used && event < end && *event == other->words[event - own->words])
        event = event_next(event);
    return own->used == other->used && event == end;
}

void tolerance_add_variation(Tolerance *tolerance, int side, const Observation *before,
                             const Observation *after, bool is_from_set_up) {
    tolerance->varied = &tolerance->sides[side];
    tolerance->is_from_set_up = is_from_set_up;
    if (have_same_events(tolerance->varied->seen, before))
        compare_with(tolerance, before, after, note_variation);
}

void tolerance_add_undefined_mode(Tolerance *tolerance) {
    tolerance->is_undefined_in_a_mode = true;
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
    return is_computed && (distance <= SPREADS * spread || next == right);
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
    return tolerance->is_undefined_in_a_mode;
}

// `scale` is the size of the operands, or 0.
static bool is_small(const Difference *difference, double scale) {
    double distance = fabs(distance_of(difference));
    return isfinite(distance) &&
           distance <= MAX(0x1p-16 * fabs(field_real(difference->leaf, difference->words[0])),
                           0x1p-20 * scale);
}

static void *left_event_of(const Tolerance *tolerance, const Difference *difference) {
    return (void *)offset_of(tolerance, 0, difference->events[0]);
}

static void note_cancellation(Tolerance *tolerance, const Difference *difference) {
    if (!is_within_spread(tolerance, difference) || is_small(difference, 0))
        return;
    if (is_of_query(tolerance, difference))
        g_hash_table_add(tolerance->cancelled_queries, left_event_of(tolerance, difference));
    else
        tolerance->has_cancellation = true;
}

static bool varies_in_set_up(const Tolerance *tolerance, const Difference *difference) {
    for (int side = 0; side < 2; side++) {
        const Variation *event = variation_of(tolerance, side, difference->events[side]);
        if (event && event->varies_in_set_up)
            return true;
    }
    return false;
}

typedef enum { GROUNDS_NONE, GROUNDS_IF_IT_GOES, GROUNDS_ENOUGH } Grounds;

// Nearby cases cannot move what set-up has computed, and an overflow stays in them too.
static Grounds grounds_for(const Tolerance *tolerance, const Difference *difference) {
    bool is_within = is_within_spread(tolerance, difference);
    if (is_within || is_unstable(tolerance, difference))
        return !tolerance->scale || varies_in_set_up(tolerance, difference) ||
                       (is_within && is_small(difference, tolerance->scale))
                   ? GROUNDS_ENOUGH
                   : GROUNDS_IF_IT_GOES;
    return tolerance->has_cancellation ||
                   g_hash_table_contains(tolerance->cancelled_queries,
                                         left_event_of(tolerance, difference))
               ? GROUNDS_IF_IT_GOES
               : GROUNDS_NONE;
}

static bool has_gone(const Tolerance *tolerance, const Difference *difference) {
    const Fate *fate = g_hash_table_lookup(tolerance->fates, key_of(tolerance, difference));
    return fate && fate->has_gone;
}

static void note_unsettled(Tolerance *tolerance, const Difference *difference) {
    Grounds grounds = grounds_for(tolerance, difference);
    bool stays = grounds != GROUNDS_ENOUGH && !has_gone(tolerance, difference);
    tolerance->unsettled.lacks_grounds |= grounds == GROUNDS_NONE;
    tolerance->unsettled.stays_without_grounds |= grounds == GROUNDS_NONE && stays;
    tolerance->unsettled.is_in_doubt |= grounds == GROUNDS_IF_IT_GOES && stays;
}

Unsettled tolerance_unsettled(Tolerance *tolerance) {
    tolerance->unsettled = (Unsettled){0};
    visit_own(tolerance, note_cancellation);
    visit_own(tolerance, note_unsettled);
    return tolerance->unsettled;
}

static bool note_nearby(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    Fate *fate = g_hash_table_lookup(tolerance->fates, key_of(tolerance, difference));
    if (fate)
        fate->has_stayed = !(fabs(distance_of(difference) - fate->size) > fabs(fate->size) / 2);
    return true;
}

static void note_if_gone(void *key, void *value, void *unused) {
    (void)key, (void)unused;
    Fate *fate = value;
    fate->has_gone |= !fate->has_stayed;
    fate->has_stayed = false;
}

void tolerance_add_nearby(Tolerance *tolerance, const Observation *left, const Observation *right) {
    if (!compare_with(tolerance, left, right, note_nearby)) // else the two could not be compared
        g_hash_table_foreach(tolerance->fates, note_if_gone, NULL);
}

static bool is_explained(void *context, const Difference *difference) {
    Tolerance *tolerance = context;
    Grounds grounds = grounds_for(tolerance, difference);
    bool explained = grounds == GROUNDS_ENOUGH ||
                     (grounds == GROUNDS_IF_IT_GOES && has_gone(tolerance, difference));
    tolerance->has_excused |= explained;
    return explained;
}

Symptoms tolerance_rest(Tolerance *tolerance, bool *has_excused) {
    visit_own(tolerance, note_cancellation);
    Symptoms rest = compare_own(tolerance, is_explained);
    *has_excused = tolerance->has_excused;
    return rest;
}

Leniency tolerance_leniency(Tolerance *tolerance, const Observation *left,
                            const Observation *right) {
    return leniency_with(tolerance, left, right, is_explained);
}
