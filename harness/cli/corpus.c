#include "harness/corpus/corpus.h"
#include "harness/campaign/campaign.h"
#include "harness/cli/options.h"
#include "harness/corpus/answer.h"
#include "harness/corpus/extend.h"
#include "harness/corpus/minimize.h"
#include "slicefuzz/terminal.h"

static char *given_name;

static const GOptionEntry own_options[] = {
    {"name", 0, 0, G_OPTION_ARG_FILENAME, &given_name, "The regression case's name", "NAME"},
    {0},
};

typedef struct {
    const Options *options;
    char **paths;
    const char *out;
    const Sides *sides;
    json_t *report; // an array, printed once all is written
    GString *lines; // the same as text
} CorpusJob;

static char *name_for(const Document *document, GError **error) {
    const char *given = given_name;
    const char *names[] = {given, document->name, corpus_signature_of(document)};
    if (given && !(*given && g_utf8_validate(given, -1, NULL))) {
        sf_error_set(error, "--name takes some text in UTF-8");
        return NULL;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && *names[i])
            return g_strdup(names[i]);
    sf_error_set(error, "%s: it is no finding and has no name, so give --name", document->place);
    return NULL;
}

static void abridge_if_long(const CorpusJob *job, const Original *original, Document *document) {
    enum { MOST_WORDS_IN_FULL = 16384 };
    if (original->seen->used <= MOST_WORDS_IN_FULL)
        return;
    PortSide *reference = answer_reference_open(original, job->sides->reference);
    answer_abridge(original, reference, document, MOST_WORDS_IN_FULL);
    g_clear_pointer(&reference, port_side_close);
}

static bool add_target(CorpusJob *job, Corpus *corpus, GPtrArray *documents, GError **error) {
    const Target *target = ((Document *)documents->pdata[0])->target;
    g_autoptr(Subject) original = NULL;
    for (unsigned i = 0; i < documents->len; i++) {
        const Binary *binary = sides_for_document(job->sides, documents->pdata[i])->binary;
        if (!original || original->binary != binary) {
            g_clear_pointer(&original, sf_subject_close);
            original = answer_source_open(target, binary, error);
        }
        g_autofree char *name = original ? name_for(documents->pdata[i], error) : NULL;
        if (!name || !answer_record(original, documents->pdata[i], error))
            return false;
        abridge_if_long(job, original, documents->pdata[i]);
        unsigned before = corpus->documents->len;
        const Document *kept = corpus_add(corpus, g_steal_pointer(&documents->pdata[i]), name);
        bool added = corpus->documents->len > before;
        json_array_append_new(job->report, json_pack("{ss ss sb}", "target", target->name, "name",
                                                     kept->name, "added", added));
        g_string_append_printf(job->lines, "%s: %s \"%s\"\n", target->name,
                               added ? "added" : "already has", kept->name);
    }
    return true;
}

static bool add(CorpusJob *job, GError **error) {
    g_autoptr(GPtrArray) cases = documents_new();
    if (!cli_read_cases(cases, job->paths, NULL, error) ||
        !cli_check_assets(job->sides, NULL, cases, error))
        return false;
    g_autoptr(Corpus) corpus = corpus_open(job->out, error);
    for (const Target *const *target = pack->targets; corpus && *target; target++) {
        g_autoptr(GPtrArray) documents = corpus_take(&(Corpus){.documents = cases}, *target);
        if (documents->len && !add_target(job, corpus, documents, error))
            return false;
    }
    return corpus && corpus_write(corpus, error);
}

static bool extend_target(CorpusJob *job, Corpus *corpus, const Target *target, GError **error) {
    g_autoptr(Subject) original = answer_source_open(target, job->sides->binary, error);
    if (!original)
        return false;
    Extension extension = {original, job->sides->reference, job->options->seconds,
                           job->options->seed};
    Extended result = corpus_extend(corpus, &extension);
    json_array_append_new(job->report, json_pack("{ss si si si}", "target", target->name, "added",
                                                 result.added, "classes", result.classes,
                                                 "classes_before", result.classes_before));
    g_string_append_printf(job->lines, "%-*s %6u cases added; %u classes of values, from %u\n",
                           cli_name_width(), target->name, result.added, result.classes,
                           result.classes_before);
    return true;
}

static bool extend(CorpusJob *job, GError **error) {
    for (char **name = job->paths; *name; name++)
        if (!target_named(*name, error))
            return false;
    g_autoptr(Corpus) corpus = corpus_open(job->out, error);
    for (const Target *const *target = pack->targets; corpus && *target; target++) {
        bool is_chosen = !*job->paths;
        for (char **name = job->paths; *name; name++)
            is_chosen |= target_named(*name, NULL) == *target;
        if (is_chosen && !extend_target(job, corpus, *target, error))
            return false;
    }
    return corpus && corpus_write(corpus, error);
}

// Takes the documents out of `group`, and gives the corpus those that it keeps.
static bool minimize_group(const Sides *sides, Corpus *corpus, GPtrArray *group, Minimized *sum,
                           GError **error) {
    const Target *target = ((const Document *)group->pdata[0])->target;
    g_autoptr(Subject) original = answer_source_open(target, sides->binary, error);
    Minimized result;
    if (!original || !corpus_minimize(original, group, &result, error))
        return false;
    sum->named += result.named;
    sum->unnamed += result.unnamed;
    sum->unanswered += result.unanswered;
    sum->edges = MAX(sum->edges, result.edges);
    g_ptr_array_extend(corpus->documents, group, NULL, NULL);
    g_ptr_array_set_free_func(group, NULL);
    return true;
}

// Each member of an archive keeps the cases that it would keep alone.
static bool minimize_target(CorpusJob *job, Corpus *corpus, const Target *target, GError **error) {
    g_autoptr(GPtrArray) documents = corpus_take(corpus, target);
    unsigned before = documents->len;
    if (!before)
        return true;
    g_autoptr(GPtrArray) groups = sides_group_documents(job->sides, target, documents);
    g_ptr_array_set_free_func(documents, NULL);
    for (unsigned i = 0; i < groups->len; i++)
        g_ptr_array_set_free_func(groups->pdata[i], (GDestroyNotify)document_free);
    Minimized result = {0};
    for (unsigned i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        if (group->len &&
            !minimize_group(sides_member(job->sides, i), corpus, group, &result, error))
            return false;
    }
    json_array_append_new(job->report,
                          json_pack("{ss si si si si si}", "target", target->name, "read", before,
                                    "named", result.named, "unnamed", result.unnamed, "edges",
                                    result.edges, "unanswered", result.unanswered));
    g_string_append_printf(job->lines, "%-*s %6u cases read; %u named and %u others keep %u edges",
                           cli_name_width(), target->name, before, result.named, result.unnamed,
                           result.edges);
    if (result.unanswered)
        g_string_append_printf(job->lines, "; %u left out, as the original gives no answer",
                               result.unanswered);
    g_string_append_c(job->lines, '\n');
    return true;
}

// The corpus at --out, with the cases of the paths.
static Corpus *gather(const CorpusJob *job, GError **error) {
    g_autoptr(GPtrArray) cases = documents_new();
    if (!*job->paths && !g_file_test(job->out, G_FILE_TEST_IS_DIR)) {
        sf_error_set(error, "%s: no such directory; name the corpus with --out", job->out);
        return NULL;
    }
    Corpus *corpus = cli_read_cases(cases, job->paths, corpus_read_queues, error)
                         ? corpus_open(job->out, error)
                         : NULL;
    if (corpus)
        g_ptr_array_extend_and_steal(corpus->documents, g_steal_pointer(&cases));
    return corpus;
}

static bool minimize(CorpusJob *job, GError **error) {
    g_autoptr(Corpus) corpus = gather(job, error);
    if (!corpus || !cli_check_assets(job->sides, NULL, corpus->documents, error))
        return false;
    if (!corpus->documents->len)
        return sf_error_set(error, "%s: it holds no TARGET.jsonl", job->out);
    corpus_name_authored(corpus, true);
    for (const Target *const *target = pack->targets; *target; target++)
        if (!minimize_target(job, corpus, *target, error))
            return false;
    return corpus_write(corpus, error);
}

static bool merge(CorpusJob *job, GError **error) {
    unsigned campaigns = 0, count = g_strv_length(job->paths);
    for (char **path = job->paths; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_EXISTS))
            return sf_error_set(error, "%s: no such file or directory", *path);
        campaigns += campaign_exists(*path);
        json_array_append_new(job->report, json_pack("{so}", "merged", sf_json_text(*path)));
        g_string_append_printf(job->lines, "merged %s into %s\n", *path, job->out);
    }
    if (!campaigns) {
        g_autoptr(Corpus) corpus = gather(job, error);
        return corpus && corpus_write(corpus, error);
    }
    if (campaigns < count || !job->options->out)
        return sf_error_set(error, "campaigns merge only with campaigns, into the one that --out "
                                   "names; `corpus minimize` takes their cases into a corpus");
    for (char **path = job->paths; *path; path++)
        if (!campaign_merge(job->out, *path, error))
            return false;
    return true;
}

static ExitStatus command_corpus(const Options *options) {
    const char *verb = options->arguments[0];
    bool (*action)(CorpusJob *, GError **) = strcmp(verb, "add") == 0        ? add
                                             : strcmp(verb, "minimize") == 0 ? minimize
                                             : strcmp(verb, "extend") == 0   ? extend
                                             : strcmp(verb, "merge") == 0    ? merge
                                                                             : NULL;
    if (!action || (action != minimize && action != extend && !options->arguments[1]))
        return sf_cli_fail_with("usage: slicefuzz corpus add CASE... | minimize [PATH...] | "
                                "extend [TARGET...] | merge PATH...");
    if (given_name && action != add)
        return sf_cli_fail_with("--name goes with `corpus add`");
    if (options->seconds && action != extend)
        return sf_cli_fail_with("--time goes with `corpus extend`");
    if ((action == merge || action == extend) && sides_choice_asset(&options->sides))
        return sf_cli_fail_with("`corpus %s` %s, so it takes no --%s", verb,
                                action == merge ? "runs no case"
                                                : "makes cases that need no other file",
                                sides_choice_asset(&options->sides));
    g_autoptr(GError) error = NULL;
    g_auto(Sides) sides = {0};
    if (action != merge && !sides_open(&options->sides, true, false, &sides, &error))
        return sf_cli_fail(error);
    g_autoptr(json_t) report = json_array();
    g_autoptr(GString) lines = g_string_new(NULL);
    CorpusJob job = {options,
                     options->arguments + 1,
                     options->out                ? options->out
                     : pack_path && pack->corpus ? pack->corpus
                                                 : "corpus",
                     &sides,
                     report,
                     lines};
    if (!action(&job, &error))
        return sf_cli_fail(error);
    if (options->json)
        sf_cli_print_json(report);
    else
        sf_terminal_print(stdout, "%s", lines->str);
    return EXIT_AGREE;
}

const Command corpus_command = {
    .name = "corpus",
    .arguments = "add|minimize|extend|merge [PATH...]",
    .summary = "Add regression cases, minimize or extend a corpus, or join corpora or campaigns.",
    .example = "slicefuzz corpus minimize night --out corpus",
    .shared_options = "pack image assets out time seed json",
    .own_options = own_options,
    .run = command_corpus,
};
