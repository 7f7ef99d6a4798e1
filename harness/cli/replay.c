#include "harness/cli/scope.h"
#include "harness/corpus/corpus.h"
#include "harness/report/junit.h"
#include "slicefuzz/terminal.h"

static char *junit_path;

static const GOptionEntry own_options[] = {
    {"junit", 0, 0, G_OPTION_ARG_FILENAME, &junit_path, "Write a JUnit report", "FILE"},
    {0},
};

static bool claim_junit(Options *options, GError **error) {
    options->report = junit_path ? junit_claim(junit_path, error) : NULL;
    return options->report || !junit_path;
}

static bool keep_targets(GPtrArray *documents, const GPtrArray *named, GError **error) {
    size_t count;
    g_autofree Document **all = (Document **)g_ptr_array_steal(documents, &count);
    g_autoptr(GHashTable) with_cases = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_add(with_cases, (void *)all[i]->target);
        if (g_ptr_array_find((GPtrArray *)named, all[i]->target, NULL))
            g_ptr_array_add(documents, all[i]);
        else
            document_free(all[i]);
    }
    for (unsigned i = 0; i < named->len; i++) {
        const Target *target = named->pdata[i];
        if (!g_hash_table_contains(with_cases, target))
            return sf_error_set(error, "no case is of %s", target->name);
    }
    return true;
}

// An argument is a path, or else the name of a target.
static bool read_documents(const Options *options, GPtrArray *documents, GPtrArray *named,
                           GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (char **argument = options->arguments; *argument; argument++) {
        const Target *target =
            g_file_test(*argument, G_FILE_TEST_EXISTS) ? NULL : target_named(*argument, NULL);
        g_ptr_array_add(target ? named : paths, target ? (void *)target : *argument);
    }
    g_autofree char *corpus = cli_recorded_corpus();
    if (!paths->len && !corpus)
        return sf_error_set(error, "%s: it has no corpus; name the cases to replay",
                            cli_pack_name());
    if (!paths->len)
        g_ptr_array_add(paths, corpus);
    g_ptr_array_add(paths, NULL);
    return cli_read_cases(documents, (char **)paths->pdata, corpus_read_queues, error) &&
           (!named->len || keep_targets(documents, named, error));
}

static bool lacks_answers(GPtrArray *documents) {
    for (unsigned i = 0; i < documents->len; i++)
        if (!((const Document *)documents->pdata[i])->answer)
            return true;
    return false;
}

static void increment(json_t *object, const char *key) {
    json_object_set_new(object, key,
                        json_integer(json_integer_value(json_object_get(object, key)) + 1));
}

static json_t *new_tally(void) {
    json_t *tally = json_pack("{si}", "cases", 0);
    for (Result result = 0; result < RESULT_COUNT; result++)
        json_object_set_new(tally, result_name(result), json_integer(0));
    return tally;
}

// Cases with one signature, or one reason, are one entry, which names the first of them.
static void add_to_group(json_t *groups, const Document *document, const Replayed *replayed) {
    g_autofree char *key =
        g_strjoin(" ", result_name(replayed->result), document->target->name,
                  replayed->signature ? replayed->signature : replayed->message, NULL);
    if (!json_object_get(groups, key))
        json_object_set_new_nocheck(
            groups, key,
            json_pack("{ss ss ss* so so ss*}", "result", result_name(replayed->result), "target",
                      document->target->name, "signature", replayed->signature, "message",
                      sf_json_text(replayed->message), "case", sf_json_text(document->place),
                      "name", document->name));
    increment(json_object_get(groups, key), "cases");
}

static json_t *summarize(GPtrArray *documents, const GArray *results) {
    json_t *report = new_tally(), *by_target = json_object(), *problems = json_array();
    g_autoptr(json_t) groups = json_object();
    for (unsigned i = 0; i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        const Replayed *replayed = &g_array_index(results, Replayed, i);
        if (!json_object_get(by_target, document->target->name))
            json_object_set_new(by_target, document->target->name, new_tally());
        json_t *tallies[] = {report, json_object_get(by_target, document->target->name)};
        for (size_t t = 0; t < G_N_ELEMENTS(tallies); t++) {
            increment(tallies[t], "cases");
            increment(tallies[t], result_name(replayed->result));
        }
        if (replayed->result != RESULT_AGREE && replayed->result <= RESULT_SKIPPED)
            add_to_group(groups, document, replayed);
    }
    const char *key;
    json_t *group;
    json_object_foreach (groups, key, group)
        json_array_append(problems, group);
    json_object_update_new(report, json_pack("{soso}", "targets", by_target, "groups", problems));
    return report;
}

// Every case was asked for, whether or not the user chose the sides.
static Scope scope_of(const Sides *sides, GPtrArray *documents, const GArray *results) {
    Scope scope = scope_new_strict(sides);
    for (unsigned i = 0; i < documents->len; i++) {
        const Target *target = ((const Document *)documents->pdata[i])->target;
        const Replayed *replayed = &g_array_index(results, Replayed, i);
        scope_add(&scope, target, replayed->result != RESULT_SKIPPED);
        if (replayed->is_owed)
            scope_add_absent(&scope, target);
    }
    return scope;
}

static json_int_t count_of(const json_t *tally, const char *key) {
    return json_integer_value(json_object_get(tally, key));
}

static void print_tally(const char *label, const json_t *tally) {
    sf_terminal_print(stdout, "%-*s %6lld cases:", cli_name_width(), label,
                      count_of(tally, "cases"));
    const char *separator = " ";
    for (Result result = 0; result < RESULT_COUNT; result++)
        if (count_of(tally, result_name(result))) {
            sf_terminal_print(stdout, "%s%lld %s", separator, count_of(tally, result_name(result)),
                              result_name(result));
            separator = ", ";
        }
}

static void print_report(json_t *report, const Scope *scope) {
    sides_print(stdout, scope->sides);
    size_t index;
    json_t *value;
    json_array_foreach (json_object_get(report, "groups"), index, value) {
        const char *signature = sf_json_text_of(value, "signature");
        sf_terminal_print(stdout, "%s %s, %lld cases: %s\n", sf_json_text_of(value, "result"),
                          *signature ? signature : sf_json_text_of(value, "target"),
                          count_of(value, "cases"), sf_json_text_of(value, "message"));
        if (strcmp(sf_json_text_of(value, "result"), result_name(RESULT_SKIPPED)) != 0)
            sf_terminal_print(stdout, "  first: %s %s\n", sf_json_text_of(value, "case"),
                              sf_json_text_of(value, "name"));
    }
    const char *name;
    json_object_foreach (json_object_get(report, "targets"), name, value) {
        print_tally(name, value);
        sf_terminal_print(stdout, "\n");
    }
    scope_print_exceptions(scope);
    print_tally("total", report);
    g_autofree char *extent = scope_describe(scope);
    sf_terminal_print(stdout, "; %s\n", extent);
}

static ExitStatus command_replay(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) documents = documents_new();
    g_auto(Sides) sides = {0};
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    if (!read_documents(options, documents, named, &error) ||
        !sides_open(&options->sides,
                    lacks_answers(documents) || !(options->sides.port || pack->reference), true,
                    &sides, &error) ||
        !cli_check_covered(&sides, named, &error) ||
        !cli_check_assets(&sides, NULL, documents, &error))
        return sf_cli_fail(error);
    g_autoptr(GArray) results = replay_documents(&sides, documents);
    g_autoptr(json_t) report = summarize(documents, results);
    if (count_of(report, result_name(RESULT_SKIPPED)) == documents->len)
        return sf_cli_fail_with("%s: no case could be run: %s",
                                ((Document *)documents->pdata[0])->place,
                                g_array_index(results, Replayed, 0).message);
    g_auto(Scope) scope = scope_of(&sides, documents, results);
    sides_describe(report, &sides);
    scope_add_to_json(&scope, report);
    if (options->json)
        sf_cli_print_json(report);
    else
        print_report(report, &scope);
    if (junit_path && !junit_write(options->report, documents, results, &error))
        return sf_cli_fail(error);
    return count_of(report, result_name(RESULT_DIVERGE))        ? EXIT_DIVERGE
           : count_of(report, result_name(RESULT_INCONCLUSIVE)) ? EXIT_INCONCLUSIVE
                                                                : scope_status(&scope, EXIT_AGREE);
}

const Command replay_command = {
    .name = "replay",
    .arguments = "[PATH...] [TARGET...]",
    .summary = "Check cases, corpora or campaigns; the recorded corpus by default.",
    .example = "slicefuzz replay --port libmyport.so --junit report.xml",
    .shared_options = SIDES_OPTIONS,
    .own_options = own_options,
    .claim_outputs = claim_junit,
    .run = command_replay,
};
