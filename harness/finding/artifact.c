#include "harness/finding/artifact.h"

#include "harness/base/walk.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

enum { MAX_ARTIFACT_SIZE = 16 << 20 };

const Target *artifact_target(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_auto(GStrv) parts = g_strsplit(absolute, "/", 0);
    const Target *target = NULL;
    for (unsigned i = g_strv_length(parts); i-- && !target;)
        target = target_named(parts[i], NULL);
    return target;
}

static bool read_one(GPtrArray *documents, const char *path, const Target *target, FloatMode floats,
                     GError **error) {
    g_autoptr(GBytes) bytes = sf_file_read(path, MAX_ARTIFACT_SIZE, error);
    if (!bytes)
        return false;
    g_autofree void *input = g_malloc(target->case_size);
    case_decode(target, floats, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), input);
    Document *document = document_new(target, input);
    document->place = g_strdup(path);
    g_ptr_array_add(documents, document);
    return true;
}

bool artifacts_read(GPtrArray *documents, const char *path, const Target *target, FloatMode floats,
                    GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_one(documents, path, target, floats, error);
    g_autoptr(GPtrArray) files = walk_directory(path, NULL, error);
    for (unsigned i = 0; files && i < files->len; i++)
        if (!g_str_has_suffix(files->pdata[i],
                              "/README.txt") && // AFL++ leaves one with its crashes
            !read_one(documents, files->pdata[i], target, floats, error))
            return false;
    return files != NULL;
}
