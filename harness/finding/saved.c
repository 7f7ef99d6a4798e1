#include "harness/finding/saved.h"

#include "harness/base/json_file.h"
#include "harness/finding/command.h"
#include "harness/finding/offer.h"
#include "harness/finding/provenance.h"
#include "harness/run/describe.h"
#include "slicefuzz/file.h"

static json_t *take_text(char *text) {
    json_t *value = sf_json_text(text);
    g_free(text);
    return value;
}

static json_t *aligned_to_json(const Pair *pair, const Difference *difference) {
    g_autoptr(GArray) rows = align_observations(pair, difference);
    json_t *array = json_array();
    for (unsigned i = 0; i < rows->len; i++) {
        const AlignedRow *row = &g_array_index(rows, AlignedRow, i);
        json_array_append_new(array, json_pack("[o? o? b]",
                                               row->events[0] ? sf_json_text(row->events[0]) : NULL,
                                               row->events[1] ? sf_json_text(row->events[1]) : NULL,
                                               row->is_difference));
    }
    return array;
}

// Named with --image, a stand-in would be the oracle itself.
static json_t *reproducing_command(const Pair *pair, const char *path) {
    const Sides *sides = pair->sides;
    unsigned uses = target_asset_use(pair->target, pair->input, &sides->assets);
    bool holds_port = sides->is_stand_in && (pair->reference || !pair->original);
    Reproduction reproduction = {path,
                                 sides->binary && !holds_port ? sides->binary->image->path : NULL,
                                 sides->versus ? sides->versus->image->path : NULL,
                                 sides_have_users_port(sides) ? sides->port->path : NULL,
                                 sides->cpu == CPU_NATIVE,
                                 sides->accept ? sides->accept->path : NULL};
    for (unsigned kind = 0; kind < MAX_ASSET_KINDS; kind++)
        reproduction.assets[kind] = uses >> kind & 1 ? sides->assets.of[kind].name : NULL;
    return reproduction_command(&reproduction);
}

// An output that one side never comes to has no instruction, but where the sides parted has.
static json_t *explain(const Pair *pair, int side, const Difference *difference) {
    json_t *instruction = provenance_explain(pair, side, difference);
    unsigned earliest = describe_earliest(pair);
    if (instruction || difference->leaf || earliest == difference->symptom)
        return instruction;
    Difference parting = pair_locate(pair, earliest);
    return provenance_explain(pair, side, &parting);
}

static void add_evidence(json_t *details, const Pair *pair, unsigned symptom) {
    json_t *differences = json_array(), *instructions = json_array();
    Symptoms symptoms = pair->symptoms;
    for (Symptoms left = symptoms; left; left &= left - 1)
        json_array_append_new(differences, take_text(describe_symptom(pair, symptoms_first(left))));
    Difference difference = pair_locate(pair, symptom);
    g_autoptr(Picture) picture = picture_of_difference(pair, &difference);
    for (int side = 0; side < 2 && (symptoms & symptom_bit(symptom)); side++)
        if (pair_original(pair, side))
            json_array_append_new(instructions, explain(pair, side, &difference));
    json_object_update_new(details, json_pack("{so s[ss] so so s[oo]}", "differences", differences,
                                              "sides", pair->names[0], pair->names[1], "aligned",
                                              aligned_to_json(pair, &difference), "instructions",
                                              instructions, "observations",
                                              observation_to_json(pair->target, pair->left),
                                              observation_to_json(pair->target, pair->right)));
    if (picture->layers->len > 0)
        json_object_set_new(details, "picture", picture_to_json(picture));
}

static json_t *finding_to_json(const Finding *finding, Pair *pair, const char *path) {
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
    if (pair->port)
        json_object_set_new(details, "port_sha256", json_string(pair->sides->port->image->sha256));
    if (pair->original)
        json_object_set_new(details, "code", json_string(pair_code_hash(pair)));
    char *section =
        !finding->known && !finding->emulator && pair->symptoms & symptom_bit(finding->symptom)
            ? offer_section(pair, finding->symptom)
            : NULL;
    if (section)
        json_object_set_new(details, "accept", take_text(section));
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

char *finding_path(const Finding *finding, const char *directory) {
    return choose_path(finding, directory, NULL);
}

// As it stands inside a string of a file.
static char *escaped(const char *text) {
    g_autoptr(json_t) value = sf_json_text(text);
    g_autofree char *quoted = g_strchomp(json_to_text(value, true));
    return g_strndup(quoted + 1, strlen(quoted) - 2);
}

// A sanitizer's report names the file that was loaded, and a campaign's copy does not last.
static void name_users_port(GString *text, const Port *port) {
    g_autofree char *loaded = escaped(port->image->path), *own = escaped(port->path);
    g_string_replace(text, loaded, own, 0);
}

bool finding_write(const Finding *finding, Pair *pair, const char *path, GError **error) {
    g_autoptr(json_t) saved = finding_to_json(finding, pair, path);
    g_autofree char *plain = json_to_text(saved, true);
    g_autoptr(GString) text = g_string_new(plain);
    if (pair->port)
        name_users_port(text, pair->sides->port);
    return sf_file_replace(path, text->str, text->len, error);
}

char *finding_save(const Finding *finding, Pair *pair, const char *directory, GHashTable *taken,
                   GError **error) {
    g_autofree char *path = choose_path(finding, directory, taken);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    if (!sf_file_make_directory(directory, error) || !finding_write(finding, pair, path, error))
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

static const char *text_at(const json_t *array, size_t index) {
    const char *text = json_string_value(json_array_get(array, index));
    return text ? text : "";
}

static GPtrArray *texts_from_json(const json_t *array) {
    GPtrArray *texts = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(array); i++)
        g_ptr_array_add(texts, (char *)text_at(array, i));
    return texts;
}

static GArray *aligned_from_json(const json_t *array) {
    GArray *rows = aligned_rows_new();
    size_t index;
    json_t *value;
    json_array_foreach (array, index, value) {
        AlignedRow row = {.is_difference = json_is_true(json_array_get(value, 2))};
        for (int side = 0; side < 2; side++)
            row.events[side] = g_strdup(json_string_value(json_array_get(value, side)));
        g_array_append_val(rows, row);
    }
    return rows;
}

static void instruction_clear(void *instruction) {
    g_ptr_array_unref(((BlamedInstruction *)instruction)->disassembly);
}

static GArray *instructions_from_json(const json_t *array) {
    GArray *instructions = g_array_new(false, false, sizeof(BlamedInstruction));
    g_array_set_clear_func(instructions, instruction_clear);
    size_t index;
    json_t *value;
    json_array_foreach (array, index, value) {
        BlamedInstruction instruction = {
            sf_json_text_of(value, "side"), sf_json_text_of(value, "address"),
            sf_json_text_of(value, "symbol"), sf_json_text_of(value, "role"),
            texts_from_json(json_object_get(value, "disassembly"))};
        g_array_append_val(instructions, instruction);
    }
    return instructions;
}

static SavedFinding *finding_from_json(json_t *contents, const Target *target, const char *path) {
    const json_t *details = json_object_get(contents, "finding");
    const json_t *sides = json_object_get(details, "sides");
    const json_t *essentials = json_object_get(details, "essentials");
    const char *signature = sf_json_text_of(details, "signature");
    const char *known = sf_json_text_of(details, "known");
    SavedFinding finding = {
        .path = g_strdup(path),
        .target = target,
        .kind = g_str_has_suffix(signature, EMULATOR_SUFFIX) ? FINDING_EMULATOR
                : *known                                     ? FINDING_KNOWN
                                                             : FINDING_UNKNOWN,
        .signature = signature,
        .summary = sf_json_text_of(details, "summary"),
        .known = *known ? known : NULL,
        .command = sf_json_text_of(details, "command"),
        .accept = sf_json_text_of(details, "accept"),
        .image_sha256 = sf_json_text_of(json_object_get(details, "image"), "sha256"),
        .port_sha256 = sf_json_text_of(details, "port_sha256"),
        .is_elusive = json_object_get(details, "cases_before") ||
                      strstr(sf_json_text_of(details, "summary"), "did not come again"),
        .sides = {text_at(sides, 0), text_at(sides, 1)},
        .essentials = essentials ? g_strchomp(json_to_text(essentials, true)) : g_strdup(""),
        .differences = texts_from_json(json_object_get(details, "differences")),
        .aligned = aligned_from_json(json_object_get(details, "aligned")),
        .instructions = instructions_from_json(json_object_get(details, "instructions")),
        .picture = picture_from_json(json_object_get(details, "picture")),
        .repeats = g_ptr_array_new(),
        .contents = json_incref(contents),
    };
    return g_memdup2(&finding, sizeof finding);
}

static void saved_finding_free(void *pointer) {
    SavedFinding *finding = pointer;
    g_free(finding->path);
    g_free(finding->essentials);
    g_ptr_array_unref(finding->differences);
    g_array_unref(finding->aligned);
    g_array_unref(finding->instructions);
    picture_free(finding->picture);
    g_ptr_array_unref(finding->repeats);
    json_decref(finding->contents);
    g_free(finding);
}

GPtrArray *saved_findings_new(void) {
    return g_ptr_array_new_with_free_func(saved_finding_free);
}

bool saved_findings_read(GPtrArray *findings, const char *path, GError **error) {
    g_autoptr(json_t) contents = json_file_read(path, DOCUMENT_MAX_FILE_SIZE, error);
    if (!contents)
        return false;
    const Target *target = target_named(sf_json_text_of(contents, "target"), NULL);
    if (!target || json_unpack_ex(contents, NULL, JSON_VALIDATE_ONLY, "{s{ss ss so}}", "finding",
                                  "signature", "summary", "known") != 0)
        return sf_error_set(error, "%s: not a finding", path);
    g_ptr_array_add(findings, finding_from_json(contents, target, path));
    return true;
}

void saved_findings_add_document(GPtrArray *findings, const Document *document) {
    g_autoptr(json_t) contents = document_to_json(document, false);
    g_autofree char *path = document_path(document);
    g_ptr_array_add(findings, finding_from_json(contents, document->target, path));
}

const char *document_signature(const Document *document) {
    const json_t *details = json_object_get(document->extra, "finding");
    return details ? sf_json_text_of(details, "signature") : NULL;
}

bool saved_finding_has_option(const SavedFinding *finding, const char *option) {
    g_auto(GStrv) words = NULL;
    return g_shell_parse_argv(finding->command, NULL, &words, NULL) &&
           g_strv_contains((const char *const *)words, option);
}

char *saved_finding_case_hash(const SavedFinding *finding) {
    g_autoptr(json_t) cases = json_pack("[O? O?]", json_object_get(finding->contents, "case"),
                                        json_object_get(finding->contents, "earlier"));
    g_autofree char *text = json_to_text(cases, false);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

bool saved_finding_copy(const SavedFinding *finding, const char *path, json_t *command,
                        GError **error) {
    g_autoptr(json_t) contents = json_deep_copy(finding->contents);
    json_t *details = json_object_get(contents, "finding");
    if (command)
        json_object_set_new(details, "command", command);
    if (*finding->port_sha256)
        json_object_set_new(details, "port_sha256", json_string(finding->port_sha256));
    g_autofree char *text = json_to_text(contents, true);
    return sf_file_replace(path, text, strlen(text), error);
}

json_t *saved_finding_to_json(const SavedFinding *finding, bool in_full) {
    json_t *repeats = json_array();
    for (unsigned i = 0; i < finding->repeats->len; i++) {
        const SavedFinding *repeat = finding->repeats->pdata[i];
        json_array_append_new(repeats, json_pack("{ss so}", "signature", repeat->signature, "case",
                                                 sf_json_text(repeat->path)));
    }
    json_t *entry = json_pack("{ss ss ss so so}", "target", finding->target->name, "signature",
                              finding->signature, "summary", finding->summary, "case",
                              sf_json_text(finding->path), "repeats", repeats);
    if (in_full) {
        json_object_set(entry, "input", json_object_get(finding->contents, "case"));
        json_object_update_missing(entry, json_object_get(finding->contents, "finding"));
    }
    return entry;
}

unsigned saved_findings_count(const GPtrArray *findings, const Target *target, FindingKind kind) {
    unsigned count = 0;
    for (unsigned i = 0; i < findings->len; i++) {
        const SavedFinding *finding = findings->pdata[i];
        count += finding->kind == kind && (!target || finding->target == target);
    }
    return count;
}
