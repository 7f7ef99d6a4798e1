#include "harness/finding/known.h"

#include "harness/base/paths.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/document.h"
#include "harness/schema/json.h"
#include "harness/schema/scale.h"
#include "harness/schema/shrink.h"
#include "slicefuzz/terminal.h"

// A list that cannot be read makes no finding known. A pack need not have one yet.
static GPtrArray *read_list(void) {
    GPtrArray *documents = documents_new();
    g_autofree char *directory = paths_installed(pack->known);
    g_autoptr(GError) error = NULL;
    if (directory && g_file_test(directory, G_FILE_TEST_EXISTS) &&
        !documents_read(documents, directory, &error))
        sf_terminal_print(stderr, "slicefuzz: known findings: %s\n", error->message);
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

static FloatMode needed_floats(const Target *target, GBytes *packed) {
    g_autofree void *input = g_malloc(target->case_size);
    case_unpack(target, packed, input);
    FloatMode floats = case_floats(target, input);
    return floats == FLOATS_EXACT && case_constrain(target, floats, input) ? FLOATS_FINITE : floats;
}

static bool matches(const Spot *spot, const char *pattern) {
    const uint32_t *words = spot->at;
    g_autoptr(json_t) value = json_from_value(spot->field, &words, false);
    g_autofree char *text = json_to_text(value, false);
    return g_regex_match_simple(pattern, text, 0, 0);
}

// Each member of `needs` names a field, of which some value must match its pattern.
static bool has_needs(const Target *target, void *input, json_t *needs) {
    g_autoptr(GArray) spots = case_spots(target, input);
    const char *name;
    json_t *pattern;
    json_object_foreach (needs, name, pattern) {
        bool found = false;
        for (const Spot *spot = (Spot *)spots->data;
             !found && spot < (Spot *)spots->data + spots->len; spot++)
            found = !spot->is_list && g_str_equal(spot->field->name, name) &&
                    json_is_string(pattern) && matches(spot, json_string_value(pattern));
        if (!found)
            return false;
    }
    return true;
}

const char *known_cause(const char *signature, GBytes *input, Pair *pair) {
    static GPtrArray *documents;
    documents = documents ? documents : read_list();
    g_autofree void *unpacked = g_malloc(pair->target->case_size);
    case_unpack(pair->target, input, unpacked);
    // An asset's floats and texts are not in the case.
    unsigned uses = target_asset_use(pair->target, unpacked, &pair->sides->assets);
    g_autofree char *symptom = signature_without_cause(signature);
    g_autofree char *from_nan = g_strjoin("/", symptom, cause_name(CAUSE_NAN), NULL);
    // The experiment also finds a NaN that the case only makes, as by damage to a file.
    FloatMode floats =
        g_str_equal(signature, from_nan) ? FLOATS_ALL : needed_floats(pair->target, input);
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        if (uses >> kind & pack->asset_kinds[kind].has_floats)
            floats = MIN(floats, FLOATS_FINITE);
    // In a case that has a NaN, a branch on that may hang on rounding too, and then has rounding's
    // signature.
    bool may_be_from_nan = floats == FLOATS_ALL && !g_str_equal(signature, symptom);
    const char *cause = NULL;
    FloatMode widest = FLOATS_EXACT;
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *entry = documents->pdata[i];
        json_t *known = json_object_get(entry->extra, "known");
        // A signature that names no cause stands for the same symptom from any.
        bool is_listed = lists(known, "signatures", signature) ||
                         lists(known, "signatures", symptom) ||
                         (may_be_from_nan && lists(known, "signatures", from_nan));
        if (!is_listed || !lists(known, "code", pair_code_hash(pair)))
            continue;
        // One signature can come from logic, from rounding or from NaN. An entry's own case has the
        // floats that its cause needs.
        FloatMode needed = needed_floats(entry->target, entry->input);
        if (floats > needed || (cause && needed >= widest) ||
            !(uses || has_needs(pair->target, unpacked, json_object_get(known, "needs"))))
            continue;
        cause = json_string_value(json_object_get(known, "cause"));
        widest = needed;
    }
    // With no reference to bear the port out on this case, the recorded answers must on theirs.
    return cause && (pack->reference || pair_port_gives_answers(pair)) ? cause : NULL;
}

static bool may_be_known(Pair *pair) {
    return pair->original && pair->sides->reference &&
           !(pair->symptoms & symptom_bit(SYMPTOM_OUTCOME)) && pair_port_matches_reference(pair);
}

// The first symptom's, if each has one when it is put down to `cause`.
static const char *cause_of_all(Pair *pair, Cause cause) {
    g_autoptr(GBytes) input = case_pack(pair->target, pair->input);
    Pair view = *pair;
    view.cause = cause;
    const char *first = NULL;
    for (Symptoms left = pair->symptoms; left; left &= left - 1) {
        g_autofree char *signature = describe_signature(&view, symptoms_first(left));
        const char *known = known_cause(signature, input, pair);
        if (!known)
            return NULL;
        first = first ? first : known;
    }
    return first;
}

bool known_fits_all(Pair *pair) {
    return may_be_known(pair) && cause_of_all(pair, pair->cause);
}

// The experiment on a case of this many blocks would take seconds.
enum { HEAVY_CASE = 500000 };

const char *known_as_found(Pair *pair) {
    bool is_costly = pair->target->effort || case_is_large(pair->target, pair->input);
    if (!is_costly || !may_be_known(pair))
        return NULL;
    if (pair->sides->is_stand_in)
        return "The stand-in differs from the model here, and the port follows the model.";
    bool is_heavy = pair->cause == CAUSE_LOGIC && pair->original->spent > HEAVY_CASE;
    return cause_of_all(pair, is_heavy ? CAUSE_ROUNDING : pair->cause);
}
