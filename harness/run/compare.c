#include "harness/run/compare.h"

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

static void number_symptoms(Comparator *comparator, uint32_t type) {
    const EventType *event = target_event(comparator->target, type);
    g_assert(type < MAX_EVENT_TYPES);
    comparator->of_event[type] = comparator->count;
    comparator->symptoms[comparator->count++].event = event;
    for (const Field *field = event->fields; field->name; field++) {
        g_assert(comparator->count + 2 < MAX_SYMPTOMS);
        comparator->symptoms[comparator->count].event = event;
        comparator->symptoms[comparator->count++].field = field;
    }
}

// Requests of one concern share a stream. Each kind of output has its own.
static uint32_t stream_of(const Comparator *comparator, uint32_t type) {
    const Target *target = comparator->target;
    const char *concern = concern_of(comparator, comparator->of_event[type]);
    for (uint32_t other = 0; other < type && !target_event(target, type)->is_output; other++)
        if (!target_event(target, other)->is_output &&
            strcmp(concern_of(comparator, comparator->of_event[other]), concern) == 0)
            return other;
    return type;
}

void comparator_init(Comparator *comparator, const Target *target) {
    *comparator = (Comparator){target, SYMPTOM_FIRST_EVENT};
    for (int rank = 0; rank <= 2; rank++)
        for (uint32_t type = 0; target_event(target, type); type++)
            if (precedence(target, type) == rank)
                number_symptoms(comparator, type);
    for (uint32_t type = 0; target_event(target, type); type++)
        comparator->stream[type] = stream_of(comparator, type);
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
    if (field->type == FIELD_RESULT)
        return (*words & 0x7fffffff) > 0x7f800000;
    double real = 0;
    if (field->type == FIELD_DOUBLE || field->type == FIELD_FLOAT64)
        memcpy(&real, words, sizeof real);
    return isnan(real);
}

typedef struct {
    const uint32_t *at[2], *end[2];
    Difference *difference; // optional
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

static bool differ_here(Walk *walk, const Field *leaf, const uint32_t *left,
                        const uint32_t *right) {
    if (walk->difference) {
        walk->difference->leaf = leaf;
        walk->difference->words[0] = left;
        walk->difference->words[1] = right;
    }
    return true;
}

static bool field_differs(Walk *walk, const Field *field);

static bool value_differs(Walk *walk, const Field *field) {
    if (field->type == FIELD_RECORD) {
        for (const Field *member = field->members; member->name; member++)
            if (field_differs(walk, member))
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
           differ_here(walk, field, left, right);
}

static bool field_differs(Walk *walk, const Field *field) {
    static const Field length = {"length", FIELD_INTEGER};
    const uint32_t *left = walk->at[0], *right = walk->at[1];
    uint32_t count = packed_count(field, &walk->at[0]), other = packed_count(field, &walk->at[1]);
    uint32_t index = 0;
    while (index < MIN(count, other) && !value_differs(walk, field))
        index++;
    if (index == count && index == other)
        return false;
    bool in_value = index < MIN(count, other);
    if (walk->difference && !in_value)
        prepend_step(walk->difference, length.name, NULL, 0);
    if (walk->difference)
        prepend_step(walk->difference, field->name,
                     in_value && (field->capacity || field->repeat) ? field : NULL, index);
    return in_value || differ_here(walk, &length, left, right);
}

typedef struct {
    const Comparator *comparator;
    const uint32_t *start[2], *end[2];
    Symptoms found;
    Difference *wanted; // filled when its symptom is first found
} Search;

static bool is_wanted(const Search *search, unsigned symptom) {
    return search->wanted && search->wanted->symptom == symptom &&
           !(search->found & symptom_bit(symptom));
}

static void note(Search *search, unsigned symptom, const uint32_t *left, const uint32_t *right) {
    if (is_wanted(search, symptom)) {
        search->wanted->events[0] = left;
        search->wanted->events[1] = right;
    }
    search->found |= symptom_bit(symptom);
}

static void compare_fields(Search *search, const uint32_t *left, const uint32_t *right) {
    const uint32_t *end[2] = {event_next(left), event_next(right)};
    if (*left == *right && memcmp(left, right, (end[0] - left) * sizeof *left) == 0)
        return;
    const Comparator *comparator = search->comparator;
    unsigned symptom = comparator->of_event[event_type(left)];
    if (!packed_is_event(comparator->target, left, end[0]) ||
        !packed_is_event(comparator->target, right, end[1])) {
        note(search, symptom, left, right);
        return;
    }
    const uint32_t *at[2] = {left + 1, right + 1};
    for (const Field *field = comparator->symptoms[symptom].event->fields; field->name; field++) {
        symptom++;
        Walk walk = {
            {at[0], at[1]}, {end[0], end[1]}, is_wanted(search, symptom) ? search->wanted : NULL};
        if (!(search->found & symptom_bit(symptom)) && field_differs(&walk, field))
            note(search, symptom, left, right);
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
    if (left || right) {
        uint32_t type =
            MIN(left ? event_type(left) : UINT32_MAX, right ? event_type(right) : UINT32_MAX);
        note(search, search->comparator->of_event[type], left, right);
    }
}

static void compare_order(Search *search) {
    const uint32_t *left = search->start[0], *right = search->start[1];
    for (; left < search->end[0]; left = event_next(left), right = event_next(right))
        if (event_type(left) != event_type(right)) {
            note(search, search->comparator->order, left, right);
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
                           const Observation *right, Difference *wanted) {
    const Search start = {comparator,
                          {left->words, right->words},
                          {left->words + left->used, right->words + right->used},
                          .wanted = wanted};
    Search search = start;
    if (went_wrong(left) || went_wrong(right))
        return symptom_bit(SYMPTOM_OUTCOME);
    if (!wanted && left->used == right->used && left->outcome == right->outcome &&
        compare_in_step(&search, left, right))
        return search.found;
    search = start;
    if (!has_whole_events(comparator, left) || !has_whole_events(comparator, right))
        return symptom_bit(SYMPTOM_OUTCOME);
    for (unsigned type = 0; type < MAX_EVENT_TYPES && comparator->of_event[type]; type++)
        if (comparator->stream[type] == type)
            compare_stream(&search, type);
    if (!search.found)
        compare_order(&search);
    // An error on one side shows in its event. This is for a side whose outcome belies its events.
    if (!search.found && left->outcome != right->outcome)
        return symptom_bit(SYMPTOM_OUTCOME);
    return search.found;
}

Difference compare_locate(const Comparator *comparator, const Observation *left,
                          const Observation *right, unsigned symptom) {
    Difference difference = {symptom};
    search_all(comparator, left, right, &difference);
    return difference;
}

Verdict compare(const Comparator *comparator, const Observation *left, const Observation *right,
                Symptoms *symptoms) {
    *symptoms = 0;
    if (G_LIKELY(left->outcome == right->outcome && !went_wrong(left) &&
                 left->used == right->used &&
                 memcmp(left->words, right->words, left->used * sizeof *left->words) == 0))
        return VERDICT_AGREE;
    // Two failures do not prove the sides alike, nor unlike.
    if (left->outcome >= OUTCOME_INCONCLUSIVE || right->outcome >= OUTCOME_INCONCLUSIVE ||
        (went_wrong(left) && went_wrong(right) && !left->wrote_input && !right->wrote_input))
        return VERDICT_INCONCLUSIVE;
    *symptoms = search_all(comparator, left, right, NULL);
    if (G_UNLIKELY(*symptoms & comparator->premises)) {
        *symptoms = 0;
        return VERDICT_INCONCLUSIVE;
    }
    return *symptoms ? VERDICT_DIVERGE : VERDICT_AGREE;
}
