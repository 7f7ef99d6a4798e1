#include "harness/base/json_file.h"

#include "slicefuzz/file.h"

json_t *json_file_read(const char *path, size_t limit, GError **error) {
    g_autoptr(GBytes) bytes = sf_file_read(path, limit, error);
    if (!bytes)
        return NULL;
    const char *text = g_bytes_get_data(bytes, NULL);
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    json_error_t failure;
    json_t *value =
        json_loadb(text + mark, g_bytes_get_size(bytes) - mark, JSON_ALLOW_NUL, &failure);
    if (!value)
        sf_error_set(error, "%s:%d: %s", path, failure.line, failure.text);
    return value;
}
