#include "harness/run/describe.h"

#include "harness/schema/document.h"
#include "harness/schema/json.h"
#include "harness/schema/packed.h"

static char *take_as_text(json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    json_decref(value);
    return text;
}

char *sf_describe_event(const Target *target, const uint32_t *event) {
    if (!event)
        return g_strdup("nothing");
    if (!packed_is_event(target, event, event_next(event)))
        return g_strdup("a damaged event");
    const EventType *type = target_event(target, event_type(event++));
    g_autofree char *fields = take_as_text(json_from_record(type->fields, &event, false));
    return g_strdup_printf("%s %s", type->name, fields);
}

char *describe_outcome(const Observation *seen) {
    const char *name = sf_outcome_name(seen->outcome);
    // The verdict gives a whole lesson.
    bool is_lesson = seen->outcome == OUTCOME_INCONCLUSIVE && strchr(seen->detail, '\n');
    return seen->detail[0] && !is_lesson ? g_strdup_printf("%s (%s)", name, seen->detail)
                                         : g_strdup(name);
}

static const char *bytes_of(const Field *field, const uint32_t *words, size_t *size) {
    *size = field->type == FIELD_TEXT ? *words : field->size;
    return (const char *)(words + (field->type == FIELD_TEXT));
}

// The part of a long text or buffer where the sides first differ.
static char *describe_excerpt(const Difference *difference, int side) {
    enum { BEFORE = 12, LENGTH = 40 };
    size_t size, other_size, at = 0;
    const char *bytes = bytes_of(difference->leaf, difference->words[side], &size);
    const char *other = bytes_of(difference->leaf, difference->words[!side], &other_size);
    while (at < MIN(size, other_size) && bytes[at] == other[at])
        at++;
    size_t first = at - MIN(at, BEFORE);
    struct {
        uint32_t length;
        char bytes[LENGTH];
    } part = {MIN(size - first, LENGTH)};
    memcpy(part.bytes, bytes + first, part.length);
    g_autofree char *text = take_as_text(
        json_from_value(&(Field){.type = FIELD_TEXT}, &(const uint32_t *){&part.length}, false));
    g_autofree char *where = g_strdup_printf(" (they differ from byte %zu)", at);
    return g_strconcat(first ? "..." : "", text, first + part.length < size ? "..." : "",
                       side ? where : "", NULL);
}

static char *describe_value(const Field *field, const uint32_t *words) {
    if ((field->type == FIELD_FLOAT || field->type == FIELD_RESULT) && *words == PATTERN_WORD)
        return g_strdup("unwritten");
    json_t *value = json_from_value(field, &words, false);
    if (field->type == FIELD_TEXT || !json_is_string(value))
        return take_as_text(value);
    char *text = g_strdup(json_string_value(value));
    json_decref(value);
    return text;
}

static char *describe_leaf(const Difference *difference, int side) {
    enum { LONGEST_SHOWN = 200 };
    const Field *leaf = difference->leaf;
    g_autofree char *own = describe_value(leaf, difference->words[side]);
    g_autofree char *other = describe_value(leaf, difference->words[!side]);
    return (leaf->type == FIELD_TEXT || leaf->type == FIELD_BYTES) &&
                   MAX(strlen(own), strlen(other)) > LONGEST_SHOWN
               ? describe_excerpt(difference, side)
               : g_steal_pointer(&own);
}

// Which of its kind the event is, from 1; or 0 if it is the only one.
static unsigned ordinal(const Observation *seen, const uint32_t *wanted) {
    unsigned count = 0, found = 0;
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event)) {
        count += event_type(event) == event_type(wanted);
        found = event == wanted ? count : found;
    }
    return count > 1 ? found : 0;
}

static char *describe_place(const Pair *pair, const Difference *difference) {
    const EventType *event = pair->comparator.symptoms[difference->symptom].event;
    if (difference->symptom == SYMPTOM_OUTCOME)
        return g_strdup("outcome");
    if (!event)
        return g_strdup("order of requests");
    if (!difference->leaf)
        return g_strdup(event->is_output ? "output" : "request");
    unsigned number = ordinal(pair->left, difference->events[0]);
    return number ? g_strdup_printf("%s.%s (no. %u)", event->name, difference->path, number)
                  : g_strdup_printf("%s.%s", event->name, difference->path);
}

char *describe_symptom(const Pair *pair, unsigned symptom) {
    Difference difference = pair_locate(pair, symptom);
    g_autofree char *place = describe_place(pair, &difference);
    GString *text = g_string_new(place);
    for (int side = 0; side < 2; side++) {
        g_autofree char *value =
            symptom == SYMPTOM_OUTCOME ? describe_outcome(side ? pair->right : pair->left)
            : difference.leaf          ? describe_leaf(&difference, side)
                                       : sf_describe_event(pair->target, difference.events[side]);
        g_string_append_printf(text, "%s %s %s", side ? "," : ":", pair->names[side], value);
    }
    if (symptom != SYMPTOM_OUTCOME && pair->cause != CAUSE_LOGIC)
        g_string_append(text, pair->cause == CAUSE_NAN
                                  ? "; it goes with numbers in the place of NaN and infinity"
                                  : "; rounding explains it");
    return g_string_free(text, false);
}

// "port-hang", "original-fault", or for a port the manner of its crash: "port-aborted".
static char *name_outcome(const Pair *pair) {
    bool right = pair->right->outcome > pair->left->outcome;
    const Observation *seen = right ? pair->right : pair->left;
    const char *side = right && !pair->versus ? "port" : pair->names[right];
    if (seen->outcome != OUTCOME_FAULT || !right || pair->versus)
        return g_strconcat(
            side, "-", seen->outcome == OUTCOME_BUDGET ? "hang" : sf_outcome_name(seen->outcome),
            NULL);
    g_autofree char *manner = g_ascii_strdown(seen->detail, strcspn(seen->detail, ":"));
    return g_strconcat(side, "-", g_strcanon(manner, G_CSET_a_2_z, '-'), NULL);
}

char *describe_signature(const Pair *pair, unsigned symptom) {
    const EventType *event = pair->comparator.symptoms[symptom].event;
    const Field *field = pair->comparator.symptoms[symptom].field;
    g_autofree char *name = symptom == SYMPTOM_OUTCOME ? name_outcome(pair)
                            : !event
                                ? g_strdup("order")
                                : g_strjoin(".", event->name, field ? field->name : NULL, NULL);
    return g_strjoin("/", pair->target->name, name,
                     symptom == SYMPTOM_OUTCOME ? NULL : cause_name(pair->cause), NULL);
}

char *signature_without_cause(const char *signature) {
    const char *last = strrchr(signature, '/');
    return last != strchr(signature, '/') ? g_strndup(signature, last - signature)
                                          : g_strdup(signature);
}

unsigned describe_earliest(const Pair *pair) {
    Symptoms symptoms = pair->symptoms;
    unsigned earliest = symptoms_first(symptoms);
    ptrdiff_t least = PTRDIFF_MAX;
    for (; symptoms; symptoms &= symptoms - 1) {
        Difference difference = pair_locate(pair, symptoms_first(symptoms));
        ptrdiff_t position = difference.events[0]   ? difference.events[0] - pair->left->words
                             : difference.events[1] ? difference.events[1] - pair->right->words
                                                    : 0;
        if (position < least) {
            least = position;
            earliest = difference.symptom;
        }
    }
    return earliest;
}

char *describe_inconclusive(const Pair *pair) {
    for (int side = 0; pair->target->audit && side < 2; side++) {
        const Observation *seen = side ? pair->right : pair->left;
        if (seen->outcome == OUTCOME_INCONCLUSIVE && pair_original(pair, side) &&
            !strchr(seen->detail, '\n'))
            pair->target->audit(pair_original(pair, side));
        if (seen->outcome == OUTCOME_INCONCLUSIVE)
            return g_strdup_printf("the %s: %s", pair->names[side], seen->detail);
    }
    if (pair->left->outcome <= OUTCOME_ERROR && pair->right->outcome <= OUTCOME_ERROR)
        return g_strdup("its answer is from an image whose `long` has another size than here; give "
                        "such an --image");
    return describe_symptom(pair, SYMPTOM_OUTCOME);
}
