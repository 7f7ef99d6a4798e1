#include "harness/triage/known.h"

#include "harness/case/document.h"
#include "harness/system/paths.h"
#include "harness/system/terminal.h"

// A list that cannot be read excuses nothing.
static GPtrArray *read_list(void) {
    GPtrArray *documents = documents_new();
    g_autofree char *directory = paths_installed(PATH_KNOWN);
    g_autoptr(GError) error = NULL;
    if (!documents_read(documents, directory, &error))
        terminal_print(stderr, "slicefuzz: known findings: %s\n", error->message);
    return documents;
}

static bool lists(const json_t *known, const char *key, const char *text) {
    size_t index;
    json_t *listed;
    json_array_foreach (json_object_get(known, key), index, listed)
        if (g_strcmp0(json_string_value(listed), text) == 0)
            return true;
    return false;
}

const char *known_cause(const char *signature, Pair *pair) {
    static GPtrArray *documents;
    documents = documents ? documents : read_list();
    for (unsigned i = 0; i < documents->len; i++) {
        json_t *known = json_object_get(((Document *)documents->pdata[i])->extra, "known");
        if (lists(known, "signatures", signature) && lists(known, "code", pair_code_hash(pair)))
            return json_string_value(json_object_get(known, "cause"));
    }
    return NULL;
}
