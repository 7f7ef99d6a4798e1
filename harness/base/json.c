#include "harness/base/json.h"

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

json_t *sf_json_text(const char *text) {
    g_autoptr(GString) valid = g_string_new(NULL);
    for (const char *end; !g_utf8_validate(text, -1, &end); text = end + 1)
        g_string_append_printf(g_string_append_len(valid, text, end - text), "\\x%02x",
                               (unsigned char)*end);
    return json_string(g_string_append(valid, text)->str);
}

const char *sf_json_text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
