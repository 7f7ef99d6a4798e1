#include "harness/schema/document.h"

#include "harness/schema/codec.h"
#include "harness/schema/json.h"
#include "harness/schema/packed.h"

#include <math.h>

static void repeat_clear(void *repeat) {
    g_bytes_unref(((Repeat *)repeat)->input);
}

GArray *repeats_new(void) {
    GArray *repeats = g_array_new(false, false, sizeof(Repeat));
    g_array_set_clear_func(repeats, repeat_clear);
    return repeats;
}

char *document_path(const Document *document) {
    const char *colon = strrchr(document->place, ':');
    return colon ? g_strndup(document->place, colon - document->place) : g_strdup(document->place);
}

Document *document_new(const Target *target, const void *input) {
    Document *document = g_new0(Document, 1);
    document->target = target;
    document->input = case_pack(target, input);
    return document;
}

void document_free(Document *document) {
    if (!document)
        return;
    g_free(document->name);
    g_bytes_unref(document->input);
    g_bytes_unref(document->answer);
    g_free(document->digest);
    json_decref(document->extra);
    g_free(document->place);
    g_clear_pointer(&document->earlier, g_array_unref);
    g_free(document);
}

GPtrArray *documents_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)document_free);
}

void document_record_answer(Document *document, const Observation *seen) {
    uint32_t *words = g_new(uint32_t, 1 + seen->used);
    words[0] = seen->outcome;
    put_words(words + 1, seen->words, seen->used);
    g_bytes_unref(document->answer);
    document->answer = g_bytes_new_take(words, (1 + seen->used) * sizeof *words);
    g_clear_pointer(&document->digest, g_free);
}

typedef struct {
    GChecksum *sum;
    const uint32_t *done; // the words before it are in the sum
} Digest;

static void add_words(Digest *digest, const uint32_t *end) {
    g_checksum_update(digest->sum, (const uint8_t *)digest->done, (end - digest->done) * 4);
    digest->done = end;
}

static void skip_nan(void *context, const Field *field, const uint32_t *value, bool is_count) {
    Digest *digest = context;
    if (is_count || field->type == FIELD_FLOAT || !field_is_real(field) ||
        !isnan(field_real(field, value)))
        return;
    add_words(digest, value);
    g_checksum_update(digest->sum, (const uint8_t *)&(uint32_t){UINT32_MAX}, sizeof *value);
    digest->done += field_is_single(field) ? 1 : 2;
}

char *observation_digest(const Target *target, const Observation *seen) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    Digest digest = {sum, seen->words};
    const uint32_t *end = seen->words + seen->used;
    for (const uint32_t *event = seen->words; event < end && packed_is_event(target, event, end);
         event = event_next(event))
        packed_visit(target_event(target, event_type(event))->fields, event + 1, skip_nan, &digest);
    add_words(&digest, end);
    return g_strdup(g_checksum_get_string(sum));
}

bool document_digest_matches(const Document *document, const Observation *seen) {
    g_autofree char *digest = observation_digest(document->target, seen);
    return *(const uint32_t *)g_bytes_get_data(document->answer, NULL) == seen->outcome &&
           g_ascii_strcasecmp(digest, document->digest) == 0;
}

void document_record_digest(Document *document, const Observation *seen) {
    g_bytes_unref(document->answer);
    g_free(document->digest);
    document->answer = g_bytes_new(&seen->outcome, sizeof seen->outcome);
    document->digest = observation_digest(document->target, seen);
}

void document_load_answer(const Document *document, Observation *seen) {
    size_t size;
    const uint32_t *words = g_bytes_get_data(document->answer, &size);
    sf_observation_clear(seen);
    seen->outcome = words[0];
    sf_observe_append(seen, words + 1, size / sizeof *words - 1);
}

static json_t *events_to_json(const Target *target, Outcome outcome, const uint32_t *event,
                              const uint32_t *end, bool terse) {
    json_t *events = json_array();
    for (; event < end && packed_is_event(target, event, end); event = event_next(event)) {
        const EventType *type = target_event(target, event_type(event));
        const uint32_t *at = event + 1;
        json_array_append_new(
            events, json_pack("{so}", type->name, json_from_record(type->fields, &at, terse)));
    }
    return json_pack("{ssso}", "outcome", sf_outcome_name(outcome), "events", events);
}

json_t *observation_to_json(const Target *target, const Observation *seen) {
    json_t *object =
        events_to_json(target, seen->outcome, seen->words, seen->words + seen->used, false);
    if (seen->detail[0])
        json_object_set_new(object, "detail", sf_json_text(seen->detail));
    return object;
}

static json_t *earlier_to_json(const Document *document) {
    json_t *array = json_array();
    for (unsigned i = 0; i < document->earlier->len; i++) {
        const Repeat *repeat = &g_array_index(document->earlier, Repeat, i);
        const uint32_t *at = g_bytes_get_data(repeat->input, NULL);
        json_array_append_new(array,
                              json_pack("{si so}", "times", repeat->times, "case",
                                        json_from_record(document->target->fields, &at, true)));
    }
    return array;
}

json_t *document_to_json(const Document *document, bool terse) {
    const Target *target = document->target;
    const uint32_t *at = g_bytes_get_data(document->input, NULL);
    json_t *object =
        json_pack("{si ss ss* so}", "format", DOCUMENT_FORMAT, "target", target->name, "name",
                  document->name, "case", json_from_record(target->fields, &at, terse));
    if (document->answer) {
        size_t size;
        const uint32_t *words = g_bytes_get_data(document->answer, &size);
        json_object_set_new(
            object, "answer",
            document->digest
                ? json_pack("{ssss}", "outcome", sf_outcome_name(words[0]), "sha256",
                            document->digest)
                : events_to_json(target, words[0], words + 1, words + size / 4, terse));
    }
    if (document->earlier)
        json_object_set_new(object, "earlier", earlier_to_json(document));
    json_object_update(object, document->extra);
    return object;
}
