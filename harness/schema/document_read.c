#include "harness/base/fatal.h"
#include "harness/schema/codec.h"
#include "harness/schema/document.h"
#include "harness/schema/json.h"
#include "slicefuzz/file.h"
#include "slicefuzz/terminal.h"

enum { LOAD_FLAGS = JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL };

static const Field document_members[] = {{"format"},  {"target"},  {"name"},  {"case"}, {"answer"},
                                         {"earlier"}, {"finding"}, {"known"}, {0}};

static bool blame(JsonReader *reader, const char *key) {
    json_reader_blame(reader, ".%s", key);
    return false;
}

static bool read_event(JsonReader *reader, const Target *target, json_t *event) {
    void *member = json_object_size(event) == 1 ? json_object_iter(event) : NULL;
    if (!member)
        return json_reader_fail(reader, "expected an object with one member, the event");
    const char *name = json_object_iter_key(member);
    uint32_t type = 0;
    while (target_event(target, type) && g_ascii_strcasecmp(target_event(target, type)->name, name))
        type++;
    if (!target_event(target, type))
        return json_reader_fail(reader, "%s has no event \"%s\"", target->name, name);
    unsigned start = reader->words->len;
    g_array_append_val(reader->words, type);
    if (!json_read_record(reader, target_event(target, type)->fields,
                          json_object_iter_value(member)))
        return blame(reader, name);
    g_array_index(reader->words, uint32_t, start) |= (reader->words->len - start - 1)
                                                     << EVENT_TYPE_BITS;
    return reader->words->len < OBSERVATION_BYTES / 8 ||
           json_reader_fail(reader, "too many events");
}

static bool read_digest(JsonReader *reader, Document *document, json_t *answer) {
    const char *digest = json_string_value(json_member(answer, "sha256"));
    if (!digest || !g_regex_match_simple("^[[:xdigit:]]{64}\\z", digest, 0, 0))
        return json_reader_fail(reader, "expected 64 hexadecimal digits");
    if (json_member(answer, "events") || !pack->reference)
        return json_reader_fail(reader, "it stands for the events, in a pack that has a reference");
    document->digest = g_ascii_strdown(digest, -1);
    return true;
}

static bool read_answer(JsonReader *reader, Document *document, json_t *answer) {
    const Target *target = document->target;
    if (!json_check_members(reader, FIELDS({"outcome"}, {"events"}, {"sha256"}), answer))
        return false;
    g_autoptr(json_t) outcome = json_pack("{sO*}", "outcome", json_member(answer, "outcome"));
    if (!json_read_record(reader, FIELDS({"outcome", FIELD_INTEGER, NAMES("returned", "error")}),
                          outcome))
        return false;
    if (json_member(answer, "sha256"))
        return read_digest(reader, document, answer) || blame(reader, "sha256");
    json_t *events = json_member(answer, "events"), *event;
    if (!json_is_array(events))
        return json_reader_fail(reader, "expected an array") || blame(reader, "events");
    size_t index;
    json_array_foreach (events, index, event)
        if (!read_event(reader, target, event)) {
            json_reader_blame(reader, "[%zu]", index);
            return blame(reader, "events");
        }
    return true;
}

static GBytes *take_words(JsonReader *reader) {
    GBytes *bytes = g_bytes_new(reader->words->data, reader->words->len * sizeof(uint32_t));
    g_array_set_size(reader->words, 0);
    return bytes;
}

static GBytes *read_case(JsonReader *reader, const Target *target, json_t *value) {
    bool is_read = value ? json_read_record(reader, target->fields, value)
                         : json_reader_fail(reader, "missing");
    return is_read ? take_words(reader) : NULL;
}

// The reader holds the words of the answer, if there is one.
static bool check_rules(JsonReader *reader, const Document *document, GBytes **packed) {
    const Target *target = document->target;
    if (!target->constrain)
        return true;
    g_autofree void *input = g_malloc(target->case_size);
    case_unpack_as_stored(target, *packed, input);
    uint32_t *answer = (uint32_t *)reader->words->data, length = reader->words->len;
    const char *change = target->migrate ? target->migrate(input, length ? answer + 1 : NULL,
                                                           length ? answer + length : NULL)
                                         : NULL;
    if (change) {
        sf_terminal_print(stderr, "%s: %s\n", document->place, change);
        g_bytes_unref(*packed);
        *packed = case_pack(target, input);
    }
    const char *rule = target->constrain(input);
    return !rule || json_reader_fail(reader, "%s", rule);
}

static bool read_repeat(JsonReader *reader, Document *document, json_t *object) {
    if (!json_check_members(reader, FIELDS({"times"}, {"case"}), object))
        return false;
    g_autoptr(json_t) times = json_pack("{sO*}", "times", json_member(object, "times"));
    if (!json_read_record(reader, FIELDS({"times", FIELD_INTEGER, .min = 1, .max = MAX_REPEATS}),
                          times))
        return false;
    Repeat repeat = {.times = g_array_index(reader->words, uint32_t, 0)};
    g_array_set_size(reader->words, 0);
    repeat.input = read_case(reader, document->target, json_member(object, "case"));
    bool is_valid = repeat.input && check_rules(reader, document, &repeat.input);
    g_array_append_val(document->earlier, repeat);
    return is_valid || blame(reader, "case");
}

static bool read_earlier(JsonReader *reader, Document *document, json_t *array) {
    document->earlier = repeats_new();
    size_t index;
    json_t *object;
    json_array_foreach (array, index, object)
        if (!read_repeat(reader, document, object)) {
            json_reader_blame(reader, "[%zu]", index);
            return false;
        }
    return json_is_array(array) || json_reader_fail(reader, "expected an array");
}

static bool read_heading(JsonReader *reader, Document *document, json_t *object) {
    json_t *name = json_member(object, "name");
    g_autoptr(json_t) format = json_pack("{sO*}", "format", json_member(object, "format"));
    if (!json_read_record(reader, FIELDS({"format", FIELD_INTEGER, .min = 1, .max = INT32_MAX}),
                          format))
        return false;
    if (g_array_index(reader->words, int32_t, 0) > DOCUMENT_FORMAT)
        return json_reader_fail(reader, "it is from a later slicefuzz; this one reads format %d",
                                DOCUMENT_FORMAT) ||
               blame(reader, "format");
    g_array_set_size(reader->words, 0);
    if (!json_check_members(reader, document_members, object))
        return false;
    const char *target = json_string_value(json_member(object, "target"));
    g_autoptr(GError) error = NULL;
    document->target = target ? target_named(target, &error) : NULL;
    if (!document->target) {
        json_reader_fail(reader, "%s", error ? error->message : "expected a target's name");
        return blame(reader, "target");
    }
    if (name && !json_is_string(name))
        return json_reader_fail(reader, "expected a string") || blame(reader, "name");
    document->name = g_strdup(json_string_value(name));
    document->extra = json_pack("{sO* sO*}", "finding", json_member(object, "finding"), "known",
                                json_member(object, "known"));
    return true;
}

static bool read_document(JsonReader *reader, Document *document, json_t *object) {
    if (!read_heading(reader, document, object))
        return false;
    if (!(document->input = read_case(reader, document->target, json_member(object, "case"))))
        return blame(reader, "case");
    json_t *answer = json_member(object, "answer");
    if (answer && !read_answer(reader, document, answer))
        return blame(reader, "answer");
    if (!check_rules(reader, document, &document->input))
        return blame(reader, "case");
    document->answer = answer ? take_words(reader) : NULL;
    json_t *earlier = json_member(object, "earlier");
    return !earlier || read_earlier(reader, document, earlier) || blame(reader, "earlier");
}

static const char *skip_space(const char *at, const char *also) {
    while (*at && (g_ascii_isspace(*at) || strchr(also, *at)))
        at++;
    return at;
}

static json_t *take_value(const char **at, const char *end, json_error_t *error) {
    json_t *value = json_loadb(*at, end - *at, LOAD_FLAGS | JSON_DECODE_ANY, error);
    if (value)
        *at += error->position;
    return value;
}

// Jansson keeps no positions, so the text is walked again along the path of a problem.
static const char *find_step(const char *container, const char *end, const char *step) {
    const char *at = skip_space(container + 1, "");
    bool by_key = step[0] == '.';
    if (*container != (by_key ? '{' : '['))
        return container;
    json_error_t error;
    for (size_t index = 0; *at != '}' && *at != ']'; index++) {
        g_autoptr(json_t) key = by_key ? take_value(&at, end, &error) : NULL;
        at = skip_space(at, ":");
        if (by_key ? g_ascii_strcasecmp(json_string_value(key), step + 1) == 0
                   : index == strtoul(step + 1, NULL, 10))
            return at;
        json_decref(take_value(&at, end, &error));
        at = skip_space(at, ",");
    }
    return container;
}

static size_t count_lines(const char *from, const char *to) {
    size_t lines = 0;
    for (; (from = memchr(from, '\n', to - from)); from++)
        lines++;
    return lines;
}

static bool explain_problem(const JsonReader *reader, const char *path, size_t line,
                            const char *start, const char *end, GError **error) {
    const char *at = start;
    g_autoptr(GString) steps = g_string_new(NULL);
    for (unsigned i = 0; i < reader->path->len; i++) {
        at = find_step(at, end, reader->path->pdata[i]);
        g_string_append(steps, reader->path->pdata[i]);
    }
    return sf_error_set(error, "%s:%zu: %s: %s", path, line + count_lines(start, at),
                        steps->len ? steps->str + 1 : "not a case", reader->problem);
}

// Nobody types this: no space after the start, an answer, and all on a line of TARGET.jsonl.
static bool looks_generated(const Document *document, const char *path, const char *start,
                            const char *end) {
    static const char head[] = "{\"format\":1,\"target\":\"";
    g_autofree char *name = g_strconcat(document->target->name, ".jsonl", NULL);
    return document->answer && g_str_has_suffix(path, name) &&
           strncmp(start, head, strlen(head)) == 0 && !memchr(start, '\n', end - start);
}

static bool read_one(GPtrArray *documents, const char *path, size_t line, const char **at,
                     const char *end, GError **error) {
    const char *start = *at;
    json_error_t syntax;
    g_autoptr(json_t) object = take_value(at, end, &syntax);
    if (!object)
        return sf_error_set(error, "%s:%zu: not JSON: %s", path, line + syntax.line - 1,
                            syntax.text);
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);
    JsonReader reader = {words, steps};
    g_autoptr(Document) document = g_new0(Document, 1);
    document->place = g_strdup_printf("%s:%zu", path, line);
    if (!read_document(&reader, document, object)) {
        explain_problem(&reader, path, line, start, end, error);
        g_free(reader.problem);
        return false;
    }
    document->is_generated = looks_generated(document, path, start, *at);
    g_ptr_array_add(documents, g_steal_pointer(&document));
    return true;
}

static bool read_file(GPtrArray *documents, const char *path, GError **error) {
    g_autoptr(GBytes) file = sf_file_read(path, DOCUMENT_MAX_FILE_SIZE, error);
    if (!file)
        return false;
    const char *text = g_bytes_get_size(file) ? g_bytes_get_data(file, NULL) : "";
    const char *end = text + g_bytes_get_size(file);
    if (memchr(text, 0, end - text))
        return sf_error_set(error, "%s: not JSON in UTF-8: it holds NUL bytes, as UTF-16 does",
                            path);
    unsigned before = documents->len;
    size_t line = 1;
    // Files that were joined can have a byte order mark between objects.
    for (const char *at = text, *counted = text; *(at = skip_space(at, "\xef\xbb\xbf"));) {
        line += count_lines(counted, at);
        counted = at;
        if (!read_one(documents, path, line, &at, end, error))
            return false;
    }
    return documents->len > before || sf_error_set(error, "%s: it holds no case", path);
}

bool documents_read_file(GPtrArray *documents, const char *path, GError **error) {
    fatal_set_file(path);
    bool is_read = read_file(documents, path, error);
    fatal_set_file(NULL);
    return is_read;
}
