#include "harness/cli/evidence.h"

#include "harness/corpus/corpus.h"
#include "slicefuzz/terminal.h"

bool evidence_open(Evidence *evidence, const Options *options, GError **error) {
    *evidence =
        (Evidence){options, .targets = cli_targets(options, error), .documents = documents_new(),
                   .report = json_object(), .findings = saved_findings_new()};
    evidence->scope = scope_new(options, &evidence->sides);
    if (!evidence->targets || !sides_open(&options->sides, true, false, &evidence->sides, error) ||
        !cli_check_assets(&evidence->sides, evidence->targets, NULL, error))
        return false;
    evidence->applying = g_ptr_array_copy(evidence->targets, NULL, NULL);
    sides_describe(evidence->report, &evidence->sides);
    json_object_update_new(evidence->report, json_pack("{s[]s[]}", "targets", "skipped"));
    return true;
}

bool evidence_read_corpus(Evidence *evidence, GError **error) {
    g_autofree char *recorded = cli_recorded_corpus();
    char *path = evidence->options->corpus ? evidence->options->corpus : recorded;

    if (!path)
        return sf_error_set(error, "%s: it has no corpus; name one, or a campaign, with --corpus",
                            cli_pack_name());
    json_object_del(evidence->report, "port");
    json_object_set_new(evidence->report, "corpus", sf_json_text(path));
    return cli_read_cases(evidence->documents, (char *[]){path, NULL}, corpus_read_queues, error);
}

void evidence_clear(Evidence *evidence) {
    sides_close(&evidence->sides);
    g_clear_pointer(&evidence->targets, g_ptr_array_unref);
    g_clear_pointer(&evidence->applying, g_ptr_array_unref);
    g_clear_pointer(&evidence->documents, g_ptr_array_unref);
    g_clear_pointer(&evidence->findings, g_ptr_array_unref);
    scope_clear(&evidence->scope);
    json_decref(evidence->report);
    g_free(evidence->footnote);
}

bool evidence_skip(Evidence *evidence, const Target *target, const GError *why, GError **error) {
    json_t *skipped = json_object_get(evidence->report, "skipped");
    json_array_append_new(skipped, json_pack("{ss so}", "target", target->name, "reason",
                                             sf_json_text(why->message)));
    scope_add_absent(&evidence->scope, target);
    g_ptr_array_remove(evidence->applying, (void *)target);
    if (evidence->options->arguments[0] || !evidence->applying->len)
        return sf_error_set(error, "%s: %s does not apply: %s", evidence->sides.binary->image->path,
                            target->name, why->message);
    return cli_check_assets(&evidence->sides, evidence->applying, NULL, error);
}

void evidence_add(Evidence *evidence, const Target *target, json_t *entry) {
    json_array_append_new(json_object_get(evidence->report, "targets"), entry);
    scope_add(&evidence->scope, target, true);
}

bool evidence_measure(Evidence *evidence, EvidenceMeasure *measure, GError **error) {
    g_autofree char *excuses = excuses_path(evidence->options->corpus);
    for (unsigned i = 0; i < evidence->targets->len; i++) {
        const Target *target = evidence->targets->pdata[i];
        g_autoptr(GError) why = NULL;
        g_autoptr(Coverage) coverage = coverage_open(target, evidence->sides.binary, &why);
        if (!coverage && evidence_skip(evidence, target, why, error))
            continue;
        json_t *entry = coverage && coverage_excuse(coverage, excuses, error)
                            ? measure(evidence, coverage, error)
                            : NULL;
        if (!entry)
            return false;
        evidence_add(evidence, target, entry);
    }
    return true;
}

void evidence_print(const Evidence *evidence, EvidenceDetails *details, const char *heading,
                    EvidenceSummary *summary) {
    if (evidence->options->json) {
        scope_add_to_json(&evidence->scope, evidence->report);
        sf_cli_print_json(evidence->report);
        return;
    }
    json_t *entries = json_object_get(evidence->report, "targets"), *entry;
    size_t index;
    if (json_object_get(evidence->report, "corpus"))
        sf_terminal_print(stdout, "image:  %s\ncorpus: %s\n", evidence->sides.binary->image->path,
                          sf_json_text_of(evidence->report, "corpus"));
    else
        sides_print(stdout, &evidence->sides);
    json_array_foreach (entries, index, entry)
        details(evidence, entry);
    sf_terminal_print(stdout, "\n%-*s%s\n", cli_name_width(), "target", heading);
    json_array_foreach (entries, index, entry) {
        sf_terminal_print(stdout, "%-*s", cli_name_width(), sf_json_text_of(entry, "target"));
        summary(entry);
    }
    json_array_foreach (json_object_get(evidence->report, "skipped"), index, entry)
        sf_terminal_print(stdout, "%-*s does not apply: %s\n", cli_name_width(),
                          sf_json_text_of(entry, "target"), sf_json_text_of(entry, "reason"));
    scope_print_exceptions(&evidence->scope);
    g_autofree char *extent = scope_describe(&evidence->scope);
    sf_terminal_print(stdout, "%s%s\n", evidence->footnote ? evidence->footnote : "", extent);
}

static void print_instruction(const char *label, const json_t *instruction) {
    const char *changed = sf_json_text_of(instruction, "mutant");
    sf_terminal_print(stdout, "    %-10s %s %-28s %s%s%s\n", label,
                      sf_json_text_of(instruction, "address"),
                      sf_json_text_of(instruction, "symbol"), sf_json_text_of(instruction, "text"),
                      *changed ? "  ->  " : "", changed);
}

static void print_group(json_t *instructions, const char *label) {
    size_t index;
    json_t *instruction;
    json_array_foreach (instructions, index, instruction)
        print_instruction(sf_json_text_of(instruction, label), instruction);
}

void evidence_print_by_reason(json_t *instructions, const char *label, const char *excused,
                              const char *unexcused) {
    g_autoptr(json_t) groups = json_object();
    size_t index;
    json_t *value;
    const char *reason;
    json_array_foreach (instructions, index, value) {
        reason = sf_json_text_of(value, "reason");
        if (!json_object_get(groups, reason))
            json_object_set_new(groups, reason, json_array());
        json_array_append(json_object_get(groups, reason), value);
    }
    json_object_foreach (groups, reason, value)
        if (*reason) {
            sf_terminal_print(stdout, "  %s: %s\n", excused, reason);
            print_group(value, label);
        }
    if (json_object_get(groups, ""))
        sf_terminal_print(stdout, "  %s\n", unexcused);
    print_group(json_object_get(groups, ""), label);
}

void evidence_print_wrong_excuses(json_t *entry) {
    size_t index;
    json_t *wrong;
    json_array_foreach (json_object_get(entry, "wrong_excuses"), index, wrong) {
        sf_terminal_print(stdout, "  WRONG EXCUSE at %s: %s\n", sf_json_text_of(wrong, "source"),
                          sf_json_text_of(wrong, "reason"));
        print_instruction(sf_json_text_of(wrong, "what"), wrong);
    }
}

json_int_t evidence_count(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return json_integer_value(member) + (json_int_t)json_array_size(member);
}

json_int_t evidence_total(const Evidence *evidence, const char *key) {
    json_int_t total = 0;
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(evidence->report, "targets"), index, entry)
        total += evidence_count(entry, key);
    return total;
}
