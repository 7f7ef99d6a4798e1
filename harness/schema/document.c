#include "harness/schema/document.h"

#include "harness/schema/codec.h"
#include "harness/schema/json.h"
#include "harness/schema/packed.h"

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
}

void document_load_answer(const Document *document, Observation *seen) {
    size_t size;
    const uint32_t *words = g_bytes_get_data(document->answer, &size);
    observation_clear(seen);
    seen->outcome = words[0];
    observe_append(seen, words + 1, size / sizeof *words - 1);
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
    return json_pack("{ssso}", "outcome", outcome_name(outcome), "events", events);
}

json_t *observation_to_json(const Target *target, const Observation *seen) {
    json_t *object =
        events_to_json(target, seen->outcome, seen->words, seen->words + seen->used, false);
    if (seen->detail[0])
        json_object_set_new(object, "detail", json_text(seen->detail));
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
        json_object_set_new(object, "answer",
                            events_to_json(target, words[0], words + 1, words + size / 4, terse));
    }
    if (document->earlier)
        json_object_set_new(object, "earlier", earlier_to_json(document));
    json_object_update(object, document->extra);
    return object;
}

static int append_text(const char *buffer, size_t size, void *text) {
    g_string_append_len(text, buffer, size);
    return 0;
}

static void append_line(GString *text, const json_t *value, size_t flags) {
    // Nine digits tell all floats apart.
    json_dump_callback(value, append_text, text,
                       flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
}

// Jansson indents all or nothing. A value that fits a line stays on one.
static void append_indented(GString *text, const json_t *value, int depth) {
    enum { LINE = 100 };
    size_t start = text->len;
    append_line(text, value, 0);
    bool is_object = json_is_object(value);
    if (text->len - start + 2UL * depth <= LINE || !(is_object || json_is_array(value)))
        return;
    g_string_truncate(text, start + 1);
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; member || i < json_array_size(value); i++) {
        g_string_append_printf(text, "%s\n%*s", i ? "," : "", 2 * depth + 2, "");
        if (is_object) {
            g_autoptr(json_t) key = json_string(json_object_iter_key(member));
            append_line(text, key, 0);
            g_string_append(text, ": ");
        }
        append_indented(text, is_object ? json_object_iter_value(member) : json_array_get(value, i),
                        depth + 1);
        member = json_object_iter_next((json_t *)value, member);
    }
    g_string_append_printf(text, "\n%*s%c", 2 * depth, "", is_object ? '}' : ']');
}

char *json_to_text(const json_t *value, bool indented) {
    GString *text = g_string_new(NULL);
    if (indented)
        append_indented(text, value, 0);
    else
        append_line(text, value, JSON_COMPACT);
    return g_string_free(g_string_append_c(text, '\n'), false);
}

json_t *json_text(const char *text) {
    g_autoptr(GString) valid = g_string_new(NULL);
    for (const char *end; !g_utf8_validate(text, -1, &end); text = end + 1)
        g_string_append_printf(g_string_append_len(valid, text, end - text), "\\x%02x",
                               (unsigned char)*end);
    return json_string(g_string_append(valid, text)->str);
}

const char *json_text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
