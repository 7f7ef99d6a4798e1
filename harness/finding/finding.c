// A finding as a file.
#include "harness/finding/finding.h"

#include "harness/finding/command.h"
#include "harness/finding/provenance.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "slicefuzz/file.h"

enum { ROWS_BEFORE = 3, ROWS_AFTER = 2 };

void finding_free(Finding *finding) {
    document_free(finding->document);
    g_free(finding->signature);
    g_free(finding->summary);
    g_free(finding->known);
    g_free(finding);
}

GPtrArray *findings_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
}

void findings_add(GPtrArray *findings, Finding *finding) {
    for (unsigned i = 0; i < findings->len; i++) {
        Finding *present = findings->pdata[i];
        if (strcmp(present->signature, finding->signature) != 0 ||
            !present->known != !finding->known)
            continue;
        bool is_smaller =
            g_bytes_get_size(finding->document->input) < g_bytes_get_size(present->document->input);
        findings->pdata[i] = is_smaller ? finding : present;
        finding_free(is_smaller ? present : finding);
        return;
    }
    g_ptr_array_add(findings, finding);
}

void findings_merge(GPtrArray *findings, GPtrArray *more) {
    while (more->len)
        findings_add(findings, g_ptr_array_steal_index(more, 0));
    g_ptr_array_unref(more);
}

static json_t *take_text(char *text) {
    json_t *value = sf_json_text(text);
    g_free(text);
    return value;
}

// The events around `middle`, with null for a row that this side lacks.
static json_t *rows_around(const Target *target, const Observation *seen, const uint32_t *middle,
                           size_t fallback, size_t *position) {
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event))
        g_ptr_array_add(events, (void *)event);
    unsigned index = MIN(fallback, events->len);
    if (middle)
        g_ptr_array_find(events, middle, &index);
    *position = index;
    json_t *rows = json_array();
    for (int row = -ROWS_BEFORE; row <= ROWS_AFTER; row++) {
        size_t at = index + row - (!middle && row > 0);
        bool present = at < events->len && (middle || row);
        json_array_append_new(
            rows, present ? take_text(sf_describe_event(target, events->pdata[at])) : json_null());
    }
    return rows;
}

// Rows of [left, right, whether it is the difference].
static json_t *align(const Pair *pair, const Difference *difference) {
    const Observation *sides[] = {pair->left, pair->right};
    json_t *columns[2];
    // A side with no event there is shown at the other's position.
    int first = !difference->events[0];
    size_t position = SIZE_MAX;
    for (int i = 0; i < 2; i++)
        columns[first ^ i] = rows_around(pair->target, sides[first ^ i],
                                         difference->events[first ^ i], position, &position);
    json_t *rows = json_array();
    for (size_t row = 0; row < json_array_size(columns[0]); row++) {
        json_t *left = json_array_get(columns[0], row), *right = json_array_get(columns[1], row);
        if (!json_is_null(left) || !json_is_null(right))
            json_array_append_new(rows, json_pack("[OOb]", left, right, row == ROWS_BEFORE));
    }
    json_decref(columns[0]);
    json_decref(columns[1]);
    return rows;
}

// Named with --image, a stand-in would be the oracle itself.
static json_t *reproducing_command(const Pair *pair, const char *path) {
    const Sides *sides = pair->sides;
    unsigned uses = target_asset_use(pair->target, pair->input, &sides->assets);
    bool holds_port = sides->is_stand_in && (pair->reference || !pair->original);
    Reproduction reproduction = {
        path, sides->binary && !holds_port ? sides->binary->image->path : NULL,
        sides->versus ? sides->versus->image->path : NULL,
        sides_have_users_port(sides) ? sides->port->path : NULL, sides->cpu == CPU_NATIVE};
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        reproduction.assets[kind] = uses >> kind & 1 ? sides->assets.of[kind].name : NULL;
    return reproduction_command(&reproduction);
}

static void add_evidence(json_t *details, const Pair *pair, unsigned symptom) {
    json_t *differences = json_array(), *instructions = json_array();
    Symptoms symptoms = pair->symptoms;
    for (Symptoms left = symptoms; left; left &= left - 1)
        json_array_append_new(differences, take_text(describe_symptom(pair, symptoms_first(left))));
    Difference difference = compare_locate(&pair->comparator, pair->left, pair->right, symptom);
    for (int side = 0; side < 2 && (symptoms & symptom_bit(symptom)); side++)
        if (pair_original(pair, side))
            json_array_append_new(instructions, provenance_explain(pair, side, &difference));
    json_object_update_new(details,
                           json_pack("{so s[ss] so so s[oo]}", "differences", differences, "sides",
                                     pair->names[0], pair->names[1], "aligned",
                                     align(pair, &difference), "instructions", instructions,
                                     "observations", observation_to_json(pair->target, pair->left),
                                     observation_to_json(pair->target, pair->right)));
}

void finding_rerun(const Finding *finding, Pair *pair) {
    pair->spares_port = pair->reference && finding->port_matches_reference;
    pair_run_document(pair, finding->document);
    pair->spares_port = false;
}

json_t *finding_to_json(const Finding *finding, Pair *pair, const char *path) {
    finding_rerun(finding, pair);
    json_t *details = json_pack("{ss so so so}", "signature", finding->signature, "summary",
                                sf_json_text(finding->summary), "known",
                                finding->known ? sf_json_text(finding->known) : json_false(),
                                "command", reproducing_command(pair, path));
    if (finding->cases_before >= 0)
        json_object_set_new(details, "cases_before", json_integer(finding->cases_before));
    g_autoptr(json_t) terse =
        document_to_json(&(Document){pair->target, .input = finding->document->input}, true);
    json_object_set(details, "essentials", json_object_get(terse, "case"));
    sides_describe(details, pair->sides);
    if (pair->original)
        json_object_set_new(details, "code", json_string(pair_code_hash(pair)));
    add_evidence(details, pair, finding->symptom);
    json_t *saved = document_to_json(finding->document, false);
    json_object_set_new(saved, "finding", details);
    return saved;
}

static char *choose_path(const Finding *finding, const char *directory, GHashTable *taken) {
    g_autofree char *name = g_strconcat(finding->signature, finding->known ? ".known" : "", NULL);
    g_autofree char *stem = g_build_filename(directory, g_strdelimit(name, "/", '.'), NULL);
    char *path = g_strconcat(stem, ".json", NULL);
    for (unsigned number = 2; taken && g_hash_table_contains(taken, path); number++) {
        g_free(path);
        path = g_strdup_printf("%s.%u.json", stem, number);
    }
    return path;
}

char *finding_save(const Finding *finding, Pair *pair, const char *directory, GHashTable *taken,
                   GError **error) {
    g_autofree char *path = choose_path(finding, directory, taken);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autoptr(json_t) saved = finding_to_json(finding, pair, path);
    g_autofree char *text = json_to_text(saved, true);
    if (!sf_file_make_directory(directory, error) ||
        !sf_file_replace(path, text, strlen(text), error))
        return NULL;
    return g_steal_pointer(&path);
}

bool findings_save(const GPtrArray *findings, Pair *pair, const char *directory, GError **error) {
    for (unsigned i = 0; i < findings->len; i++) {
        g_autofree char *path = finding_save(findings->pdata[i], pair, directory, NULL, error);
        if (!path)
            return false;
    }
    return true;
}
