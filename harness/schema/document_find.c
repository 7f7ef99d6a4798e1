// Which files of a directory hold cases.
#include "harness/base/paths.h"
#include "harness/base/walk.h"
#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

bool campaign_exists(const char *directory) {
    g_autofree char *state = g_build_filename(directory, CAMPAIGN_STATE, NULL);
    return g_file_test(state, G_FILE_TEST_EXISTS);
}

// macOS and Emacs leave files of their own beside the user's, under the last two kinds of name.
bool document_is_file_name(const char *path) {
    return g_regex_match_simple("(^|/)(?!\\.[_#])[^/]*\\.jsonl?$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static bool read_folder(GPtrArray *documents, const char *campaign, const char *name,
                        GError **error) {
    g_autofree char *folder = g_build_filename(campaign, name, NULL);
    return !g_file_test(folder, G_FILE_TEST_EXISTS) || documents_read(documents, folder, error);
}

// The findings come first, so that a report names one of those for a signature.
static bool read_campaign(GPtrArray *documents, const char *path, QueueReader *read_queues,
                          GError **error) {
    return read_folder(documents, path, CAMPAIGN_FINDINGS, error) &&
           (!read_queues || (read_folder(documents, path, CAMPAIGN_REGRESSION_CASES, error) &&
                             read_queues(documents, path, error)));
}

bool documents_read_with(GPtrArray *documents, const char *path, QueueReader *read_queues,
                         GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return documents_read_file(documents, path, error);
    g_autoptr(GPtrArray) paths = walk_directory(path, campaign_exists, error);
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    unsigned before = documents->len;
    for (unsigned i = 0; paths && i < paths->len; i++) {
        char *entry = paths->pdata[i];
        if (campaign_exists(entry)) {
            if (!read_campaign(documents, entry, read_queues, error))
                return false;
        } else if (document_is_file_name(entry)) {
            if (!documents_read_file(documents, entry, error))
                return false;
        } else if (!g_str_has_suffix(entry, "/excuses.tsv")) {
            g_ptr_array_add(unread, entry);
        }
    }
    if (unread->len && documents->len > before)
        sf_terminal_print(
            stderr, "%s: %u of its files are not .json or .jsonl, and are not read: %s%s\n", path,
            unread->len, (char *)unread->pdata[0], unread->len > 1 ? ", ..." : "");
    return paths != NULL;
}

GPtrArray *documents_read_recorded(const Target *target, GError **error) {
    g_autofree char *corpus = paths_installed(pack->corpus);
    g_autofree char *path = corpus ? g_strconcat(corpus, "/", target->name, ".jsonl", NULL) : NULL;
    g_autoptr(GPtrArray) documents = documents_new();
    return !path || !g_file_test(path, G_FILE_TEST_EXISTS) || documents_read(documents, path, error)
               ? g_steal_pointer(&documents)
               : NULL;
}

bool documents_read(GPtrArray *documents, const char *path, GError **error) {
    return documents_read_with(documents, path, NULL, error);
}
