#include "harness/triage/known.h"

#include "harness/case/codec.h"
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

static FloatMode narrowest_floats(const Target *target, GBytes *input) {
    FloatMode floats = FLOATS_EXACT;
    while (!case_fits_floats(target, floats, input))
        floats--;
    return floats;
}

const char *known_cause(const char *signature, GBytes *input, Pair *pair) {
    static GPtrArray *documents;
    documents = documents ? documents : read_list();
    const char *cause = NULL;
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *entry = documents->pdata[i];
        json_t *known = json_object_get(entry->extra, "known");
        if (!lists(known, "signatures", signature) || !lists(known, "code", pair_code_hash(pair)))
            continue;
        // One signature can come from logic, from rounding or from NaN. The floats tell which.
        if (!cause ||
            narrowest_floats(entry->target, entry->input) == narrowest_floats(pair->target, input))
            cause = json_string_value(json_object_get(known, "cause"));
    }
    return cause;
}
