#include "harness/run/compare.h"

#include "harness/schema/codec.h"
#include "harness/schema/packed.h"

#include <math.h>

static const char *concern_of(const Comparator *comparator, unsigned symptom) {
    const EventType *event = comparator->symptoms[symptom].event;
    const Field *field = comparator->symptoms[symptom].field;
    if (symptom == SYMPTOM_OUTCOME)
        return "outcome";
    return field && field->concern   ? field->concern
           : event && event->concern ? event->concern
                                     : comparator->target->concern;
}

// A finding is named after its lowest symptom. An error says most, and a request least.
static int precedence(const Target *target, uint32_t type) {
    return type == EVENT_ERROR ? 0 : target_event(target, type)->is_output ? 1 : 2;
}

static bool has_reals(const Field *field) {
    for (const Field *member = field->members; member && member->name; member++)
        if (has_reals(member))
            return true;
    return field_is_real(field);
}

static void number_symptoms(Comparator *comparator, uint32_t type) {
    const EventType *event = target_event(comparator->target, type);
    g_assert(type < MAX_EVENT_TYPES);
    comparator->of_event[type] = comparator->count;
    comparator->symptoms[comparator->count++].event = event;
    for (const Field *field = event->fields; field->name; field++) {
        g_assert(comparator->count + 2 < MAX_SYMPTOMS);
        comparator->symptoms[comparator->count].event = event;
        comparator->of_floats |= has_reals(field) ? symptom_bit(comparator->count) : 0;
        comparator->symptoms[comparator->count++].field = field;
    }
}

static bool is_masked_whole(const Comparator *comparator, uint32_t type) {
    return comparator->masked_events >> type & 1;
}

static bool shares_stream(const Comparator *comparator, uint32_t type) {
    return !target_event(comparator->target, type)->is_output && !is_masked_whole(comparator, type);
}

// Requests of one concern share a stream. Each kind of output has its own.
static uint32_t stream_of(const Comparator *comparator, uint32_t type) {
    const char *concern = concern_of(comparator, comparator->of_event[type]);
    for (uint32_t other = 0; other < type && shares_stream(comparator, type); other++)
        if (shares_stream(comparator, other) &&
            strcmp(concern_of(comparator, comparator->of_event[other]), concern) == 0)
            return other;
    return type;
}

void comparator_set_masks(Comparator *comparator, const GArray *masks) {
    comparator->masks = masks;
    for (unsigned i = 0; masks && i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        comparator->masked_events |= (uint64_t)!mask->path->len << mask->event;
    }
    for (uint32_t type = 0; target_event(comparator->target, type); type++)
        comparator->stream[type] = stream_of(comparator, type);
}

void comparator_init(Comparator *comparator, const Target *target) {
    *comparator = (Comparator){target, SYMPTOM_FIRST_EVENT};
    for (int rank = 0; rank <= 2; rank++)
        for (uint32_t type = 0; target_event(target, type); type++)
            if (precedence(target, type) == rank)
                number_symptoms(comparator, type);
    comparator_set_masks(comparator, NULL);
    for (unsigned symptom = SYMPTOM_FIRST_EVENT; symptom < comparator->count; symptom++)
        if (comparator->symptoms[symptom].event->is_premise)
            comparator->premises |= symptom_bit(symptom);
    comparator->order = comparator->count++;
    for (unsigned one = 0; one < comparator->count; one++)
        for (unsigned other = 0; other < comparator->count; other++)
            if (strcmp(concern_of(comparator, one), concern_of(comparator, other)) == 0)
                comparator->symptoms[one].concern |= symptom_bit(other);
}

unsigned symptoms_first(Symptoms symptoms) {
    return (uint64_t)symptoms ? __builtin_ctzll(symptoms) : 64 + __builtin_ctzll(symptoms >> 64);
}

static bool is_computed_nan(const Field *field, const uint32_t *words) {
    return field_is_real(field) && field->type != FIELD_FLOAT && isnan(field_real(field, words));
}

typedef struct {
    const Comparator *comparator;
    const uint32_t *start[2], *end[2];
    Leniency *leniency;
    Difference *wanted; // filled when its symptom is first found
    Symptoms found;
    bool is_out_of_line; // a side has an event that the other lacks, and that was overlooked
} Search;

// A field, and those that hold it.
typedef struct Trail {
    const Field *field;
    const struct Trail *outer;
    unsigned depth; // 0 for an event's own
} Trail;

static bool leads_to(const GPtrArray *path, const Trail *trail) {
    if (path->len > (trail ? trail->depth + 1 : 0))
        return false;
    for (; trail; trail = trail->outer)
        if (trail->depth < path->len && trail->field != path->pdata[trail->depth])
            return false;
    return true;
}

// `trail` is NULL for an event as a whole.
static bool is_masked(const Search *search, uint32_t type, const Trail *trail) {
    const GArray *masks = search->comparator->masks;
    uint64_t marks = 0;
    for (unsigned i = 0; masks && i < masks->len; i++) {
        const Mask *mask = &g_array_index(masks, Mask, i);
        marks |= mask->event == type && leads_to(mask->path, trail) ? mask->mark : 0;
    }
    search->leniency->marks |= marks;
    return marks;
}

static bool is_wanted(const Search *search, unsigned symptom) {
    return search->wanted && search->wanted->symptom == symptom &&
           !(search->found & symptom_bit(symptom));
}

// Returns whether it counts.
static bool note(Search *search, const Difference *difference) {
    const Leniency *leniency = search->leniency;
    if (leniency->overlooks && leniency->overlooks(leniency->context, difference))
        return false;
    if (is_wanted(search, difference->symptom))
        *search->wanted = *difference;
    search->found |= symptom_bit(difference->symptom);
    return true;
}

// Through one field of an event, on both sides.
typedef struct {
    Search *search;
    unsigned symptom;
    const uint32_t *events[2], *at[2], *end[2];
    Difference *wanted; // gets its path, or NULL
} Walk;

static void prepend_step(Difference *difference, const char *name, const Field *field,
                         uint32_t index) {
    char rest[sizeof difference->path];
    g_strlcpy(rest, difference->path, sizeof rest);
    const char *dot = rest[0] ? "." : "";
    if (field)
        g_snprintf(difference->path, sizeof rest, "%s[%u]%s%s", name, index, dot, rest);
    else
        g_snprintf(difference->path, sizeof rest, "%s%s%s", name, dot, rest);
}

static bool differ_here(Walk *walk, const Trail *trail, const Field *leaf, const uint32_t *left,
                        const uint32_t *right) {
    return !is_masked(walk->search, event_type(walk->events[0]), trail) &&
           note(walk->search,
                &(Difference){
                    walk->symptom, {walk->events[0], walk->events[1]}, {left, right}, leaf});
}

static bool field_differs(Walk *walk, const Trail *trail);

static bool value_differs(Walk *walk, const Trail *trail) {
    const Field *field = trail->field;
    if (field->type == FIELD_RECORD) {
        for (const Field *member = field->members; member->name; member++)
            if (field_differs(walk, &(Trail){member, trail, trail->depth + 1}))
                return true;
        return false;
    }
    const uint32_t *left = walk->at[0], *right = walk->at[1];
    for (int side = 0; side < 2; side++)
        walk->at[side] = packed_skip_value(field, walk->at[side], walk->end[side]);
    size_t words = walk->at[0] - left;
    if (words == (size_t)(walk->at[1] - right) && memcmp(left, right, words * sizeof *left) == 0)
        return false;
    return !(is_computed_nan(field, left) && is_computed_nan(field, right)) &&
           differ_here(walk, trail, field, left, right);
}

// If it does not, the walk is past it.
static bool field_differs(Walk *walk, const Trail *trail) {
    static const Field length = {"length", FIELD_INTEGER};
    const Field *field = trail->field;
    const uint32_t *start[] = {walk->at[0], walk->at[1]};
    uint32_t count = packed_count(field, &walk->at[0]), other = packed_count(field, &walk->at[1]);
    uint32_t index = 0;
    while (index < MIN(count, other) && !value_differs(walk, trail))
        index++;
    if (index == count && index == other)
        return false;
    bool in_value = index < MIN(count, other);
    if (!in_value && !differ_here(walk, trail, &length, start[0], start[1])) {
        for (int side = 0; side < 2; side++)
            walk->at[side] = packed_skip_field(field, start[side], walk->end[side]);
        return false;
    }
    if (walk->wanted && !in_value)
        prepend_step(walk->wanted, length.name, NULL, 0);
    if (walk->wanted)
        prepend_step(walk->wanted, field->name,
                     in_value && (field->capacity || field->repeat) ? field : NULL, index);
    return true;
}

static void compare_fields(Search *search, const uint32_t *left, const uint32_t *right) {
    const uint32_t *end[2] = {event_next(left), event_next(right)};
    if (*left == *right && memcmp(left, right, (end[0] - left) * sizeof *left) == 0)
        return;
    const Comparator *comparator = search->comparator;
    unsigned symptom = comparator->of_event[event_type(left)];
    if (!packed_is_event(comparator->target, left, end[0]) ||
        !packed_is_event(comparator->target, right, end[1])) {
        note(search, &(Difference){symptom, {left, right}});
        return;
    }
    const uint32_t *at[2] = {left + 1, right + 1};
    for (const Field *field = comparator->symptoms[symptom].event->fields; field->name; field++) {
        symptom++;
        if (!(search->found & symptom_bit(symptom)))
            field_differs(&(Walk){search,
                                  symptom,
                                  {left, right},
                                  {at[0], at[1]},
                                  {end[0], end[1]},
                                  is_wanted(search, symptom) ? search->wanted : NULL},
                          &(Trail){field});
        for (int side = 0; side < 2; side++)
            at[side] = packed_skip_field(field, at[side], end[side]);
    }
}

// A slice that writes wildly can damage its own events.
static bool is_whole_event(const Comparator *comparator, const uint32_t *event,
                           const uint32_t *end) {
    return event_type(event) < MAX_EVENT_TYPES && comparator->of_event[event_type(event)] &&
           event_next(event) <= end;
}

static bool has_whole_events(const Comparator *comparator, const Observation *seen) {
    const uint32_t *event = seen->words, *end = event + seen->used;
    while (event < end && is_whole_event(comparator, event, end))
        event = event_next(event);
    return event == end;
}

static const uint32_t *next_in_stream(const Search *search, int side, const uint32_t *event,
                                      unsigned stream) {
    while (event < search->end[side] && search->comparator->stream[event_type(event)] != stream)
        event = event_next(event);
    return event < search->end[side] ? event : NULL;
}

// After one side has an event that the other lacks, the rest cannot be lined up.
static void compare_stream(Search *search, unsigned stream) {
    const uint32_t *left = search->start[0], *right = search->start[1];
    for (;; left = event_next(left), right = event_next(right)) {
        left = next_in_stream(search, 0, left, stream);
        right = next_in_stream(search, 1, right, stream);
        if (!left || !right || event_type(left) != event_type(right))
            break;
        compare_fields(search, left, right);
    }
    uint32_t type =
        MIN(left ? event_type(left) : UINT32_MAX, right ? event_type(right) : UINT32_MAX);
    if ((left || right) && !is_masked(search, type, NULL))
        search->is_out_of_line |=
            !note(search, &(Difference){search->comparator->of_event[type], {left, right}});
}

static const uint32_t *next_unmasked(const Search *search, int side, const uint32_t *event) {
    while (event < search->end[side] && is_masked_whole(search->comparator, event_type(event)))
        event = event_next(event);
    return event < search->end[side] ? event : NULL;
}

// Both sides have as many events of each type that is not masked.
static void compare_order(Search *search) {
    for (const uint32_t *left = search->start[0], *right = search->start[1];
         (left = next_unmasked(search, 0, left)) && (right = next_unmasked(search, 1, right));
         left = event_next(left), right = event_next(right))
        if (event_type(left) != event_type(right)) {
            note(search, &(Difference){search->comparator->order, {left, right}});
            return;
        }
}

// The usual divergence has the same events on both sides, and needs only one pass.
static bool compare_in_step(Search *search, const Observation *left, const Observation *right) {
    const uint32_t *event = left->words, *end = event + left->used;
    ptrdiff_t across = right->words - left->words;
    for (; event < end; event = event_next(event)) {
        if (*event != event[across] || !is_whole_event(search->comparator, event, end))
            return false;
        const uint32_t *word = event + 1;
        while (word < event_next(event) && *word == word[across])
            word++;
        if (word < event_next(event))
            compare_fields(search, event, event + across);
    }
    return true;
}

static bool went_wrong(const Observation *seen) {
    return seen->outcome > OUTCOME_ERROR;
}

static Symptoms search_all(const Comparator *comparator, const Observation *left,
                           const Observation *right, Leniency *leniency, Difference *wanted) {
    const Search start = {comparator,
                          {left->words, right->words},
                          {left->words + left->used, right->words + right->used},
                          leniency,
                          wanted};
    Search search = start;
    if (went_wrong(left) || went_wrong(right))
        return symptom_bit(SYMPTOM_OUTCOME);
    // That pass may have to be taken back, which a caller's `overlooks` would not learn.
    if (!wanted && !leniency->overlooks && left->used == right->used &&
        left->outcome == right->outcome && compare_in_step(&search, left, right))
        return search.found;
    search = start;
    if (!has_whole_events(comparator, left) || !has_whole_events(comparator, right))
        return symptom_bit(SYMPTOM_OUTCOME);
    for (unsigned type = 0; type < MAX_EVENT_TYPES && comparator->of_event[type]; type++)
        if (comparator->stream[type] == type)
            compare_stream(&search, type);
    if (search.found || search.is_out_of_line)
        return search.found;
    compare_order(&search);
    // An error on one side shows in its event. This is for a side whose outcome belies its events.
    if (!search.found && left->outcome != right->outcome)
        return symptom_bit(SYMPTOM_OUTCOME);
    return search.found;
}

Difference compare_locate(const Comparator *comparator, const Observation *left,
                          const Observation *right, Leniency leniency, unsigned symptom) {
    Difference difference = {symptom};
    search_all(comparator, left, right, &leniency, &difference);
    return difference;
}

Verdict compare_leniently(const Comparator *comparator, const Observation *left,
                          const Observation *right, Leniency *leniency, Symptoms *symptoms) {
    *symptoms = 0;
    if (G_LIKELY(left->outcome == right->outcome && !went_wrong(left) &&
                 left->used == right->used &&
                 memcmp(left->words, right->words, left->used * sizeof *left->words) == 0))
        return VERDICT_AGREE;
    if (left->outcome == OUTCOME_DECLINED || right->outcome == OUTCOME_DECLINED)
        return VERDICT_SKIPPED;
    // Two failures do not prove the sides alike, nor unlike.
    if (left->outcome == OUTCOME_INCONCLUSIVE || right->outcome == OUTCOME_INCONCLUSIVE ||
        (went_wrong(left) && went_wrong(right) && !left->wrote_input && !right->wrote_input))
        return VERDICT_INCONCLUSIVE;
    *symptoms = search_all(comparator, left, right, leniency, NULL);
    if (G_UNLIKELY(*symptoms & comparator->premises)) {
        *symptoms = 0;
        return VERDICT_INCONCLUSIVE;
    }
    return *symptoms ? VERDICT_DIVERGE : VERDICT_AGREE;
}

Verdict compare(const Comparator *comparator, const Observation *left, const Observation *right,
                Symptoms *symptoms) {
    return compare_leniently(comparator, left, right, &(Leniency){0}, symptoms);
}
