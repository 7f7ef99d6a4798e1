#include "harness/evidence/sweep.h"
#include "harness/cli/evidence.h"
#include "slicefuzz/terminal.h"

#include <unistd.h>

static char **varied;

static const GOptionEntry own_options[] = {
    {"vary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &varied,
     "A field's values or a list's lengths, as in items=0..4; may be repeated", "FIELD=VALUES"},
    {0},
};

static Domain *make_domain(const Options *options, const Target *target, GError **error) {
    g_autoptr(Domain) domain = domain_new(target, options->sides.floats);
    for (char **term = varied; term && *term; term++)
        if (!domain_vary(domain, *term, error)) {
            g_prefix_error(error, "--vary: ");
            return NULL;
        }
    if (domain->root.size <= DOMAIN_MAX_CASES)
        return g_steal_pointer(&domain);
    sf_error_set(error, "%s: the domain has more than %llu cases", target->name, DOMAIN_MAX_CASES);
    return NULL;
}

static json_t *findings_to_json(const GPtrArray *findings, unsigned first) {
    json_t *array = json_array();
    for (unsigned i = first; i < findings->len; i++) {
        const SavedFinding *finding = findings->pdata[i];
        json_t *entry = saved_finding_to_json(finding, false);
        json_object_del(entry, "repeats"); // a sweep lists each by itself
        json_object_update_new(
            entry, json_pack("{so sb}", "known",
                             finding->known ? json_string(finding->known) : json_false(),
                             "emulator", finding->kind == FINDING_EMULATOR));
        json_array_append_new(array, entry);
    }
    return array;
}

static bool sweep_target(Evidence *evidence, const Target *target, const char *findings,
                         GError **error) {
    g_autoptr(Domain) domain = make_domain(evidence->options, target, error);
    if (!domain)
        return false;
    g_autoptr(GError) why = NULL;
    Pair *pair = pair_open(target, &evidence->sides, &why);
    if (!pair)
        return evidence_skip(evidence, target, why, error);
    pair_close(pair);
    sf_terminal_print(stderr, "%s: sweeping %lu cases\n", target->name,
                      domain->root.size * sides_member_count(&evidence->sides, target));
    unsigned before = evidence->findings->len;
    json_t *entry = sweep_run(&(Sweep){&evidence->sides, domain, evidence->options->jobs, findings},
                              evidence->findings, error);
    if (!entry)
        return false;
    json_object_set_new(entry, "findings", findings_to_json(evidence->findings, before));
    evidence_add(evidence, target, entry);
    return true;
}

static void print_details(const Evidence *evidence, json_t *entry) {
    sf_terminal_print(stdout, "\n%s: every combination of\n", sf_json_text_of(entry, "target"));
    g_autoptr(GString) zero = g_string_new(NULL);
    const char *path;
    json_t *value;
    json_object_foreach (json_object_get(entry, "domain"), path, value)
        if (strcmp(json_string_value(value), "0") == 0)
            g_string_append_printf(zero, " %s", path);
        else
            sf_terminal_print(stdout, "    %s=%s\n", path, json_string_value(value));
    if (zero->len)
        sf_terminal_print(stdout, "  with these at 0:%s\n", zero->str);
    if (evidence_count(entry, "adjusted"))
        sf_terminal_print(stdout,
                          "  %lld of them broke a rule of the target, and were adjusted to it\n",
                          evidence_count(entry, "adjusted"));
    if (evidence_count(entry, "skipped"))
        sf_terminal_print(stdout, "  %lld of them were declined, or outside the accepted limits\n",
                          evidence_count(entry, "skipped"));
    if (evidence_count(entry, "inconclusive"))
        sf_terminal_print(stdout, "  inconclusive: %s\n", sf_json_text_of(entry, "doubt"));
    static const char *const labels[] = {
        [FINDING_UNKNOWN] = "DIVERGES", [FINDING_KNOWN] = "known", [FINDING_EMULATOR] = "emulator"};
    for (unsigned i = 0; i < evidence->findings->len; i++) {
        const SavedFinding *finding = evidence->findings->pdata[i];
        if (g_str_equal(finding->target->name, sf_json_text_of(entry, "target")))
            sf_terminal_print(stdout, "  %s %s\n    %s\n    case: %s\n", labels[finding->kind],
                              finding->signature, finding->summary, finding->path);
    }
}

static void print_summary(json_t *entry) {
    sf_terminal_print(stdout, " %12lld %12lld %12lld %12lld %8.1f\n",
                      evidence_count(entry, "cases"), evidence_count(entry, "agree"),
                      evidence_count(entry, "diverge"), evidence_count(entry, "inconclusive"),
                      json_number_value(json_object_get(entry, "seconds")));
}

static ExitStatus status_of(const Evidence *evidence) {
    if (saved_findings_count(evidence->findings, NULL, FINDING_UNKNOWN))
        return EXIT_DIVERGE;
    return evidence_total(evidence, "inconclusive") ||
                   saved_findings_count(evidence->findings, NULL, FINDING_EMULATOR)
               ? EXIT_INCONCLUSIVE
               : EXIT_AGREE;
}

static char *findings_directory(const Options *options) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return options->out ? g_strdup(options->out)
                        : g_strdup_printf("crashes/run-%s-sweep-%d", stamp, getpid());
}

static ExitStatus command_sweep(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_auto(Evidence) evidence = {0};
    if (!evidence_open(&evidence, options, &error) || !cli_check_port(&evidence.sides, &error))
        return sf_cli_fail(error);
    if (varied && evidence.targets->len != 1)
        return sf_cli_fail_with("--vary needs one target to be named");
    g_autofree char *findings = findings_directory(options);
    for (unsigned i = 0; i < evidence.targets->len; i++)
        if (!sweep_target(&evidence, evidence.targets->pdata[i], findings, &error))
            return sf_cli_fail(error);
    evidence_print(&evidence, print_details,
                   "        cases        agree      diverge inconclusive  seconds", print_summary);
    return scope_status(&evidence.scope, status_of(&evidence));
}

const Command sweep_command = {
    .name = "sweep",
    .arguments = "[TARGET...]",
    .summary = "Run every case of a small domain.",
    .example =
        "slicefuzz sweep --pack zlib.h crc32 --image libz.so.1 --port libmine.so --vary size=0..64",
    .shared_options = SIDES_OPTIONS " jobs out",
    .own_options = own_options,
    .run = command_sweep,
};
