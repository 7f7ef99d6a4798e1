#include "harness/evidence/sweep.h"
#include "harness/cli/evidence.h"
#include "slicefuzz/terminal.h"

#include <unistd.h>

static Domain *make_domain(const Options *options, const Target *target, GError **error) {
    g_autoptr(Domain) domain = domain_new(target, options->sides.floats);
    for (char **term = options->vary; term && *term; term++)
        if (!domain_vary(domain, *term, error)) {
            g_prefix_error(error, "--vary: ");
            return NULL;
        }
    if (domain->root.size <= DOMAIN_MAX_CASES)
        return g_steal_pointer(&domain);
    sf_error_set(error, "%s: the domain has more than %llu cases", target->name, DOMAIN_MAX_CASES);
    return NULL;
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
    sf_terminal_print(stderr, "%s: sweeping %lu cases\n", target->name, domain->root.size);
    json_t *entry =
        sweep_run(&(Sweep){&evidence->sides, domain, evidence->options->jobs, findings}, error);
    if (entry)
        evidence_add(evidence, target, entry);
    return entry != NULL;
}

static void print_details(json_t *entry) {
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
        sf_terminal_print(stdout, "  %lld of them broke a rule of the target, and ran mended\n",
                          evidence_count(entry, "adjusted"));
    if (evidence_count(entry, "inconclusive"))
        sf_terminal_print(stdout, "  inconclusive: %s\n", sf_json_text_of(entry, "doubt"));
    size_t index;
    json_array_foreach (json_object_get(entry, "findings"), index, value)
        sf_terminal_print(stdout, "  %s %s\n    %s\n    case: %s\n",
                          *sf_json_text_of(value, "known")                   ? "known"
                          : json_is_true(json_object_get(value, "emulator")) ? "emulator"
                                                                             : "DIVERGES",
                          sf_json_text_of(value, "signature"), sf_json_text_of(value, "summary"),
                          sf_json_text_of(value, "case"));
}

static void print_summary(json_t *entry) {
    sf_terminal_print(stdout, "%-14s %12lld %12lld %12lld %12lld %8.1f\n",
                      sf_json_text_of(entry, "target"), evidence_count(entry, "cases"),
                      evidence_count(entry, "agree"), evidence_count(entry, "diverge"),
                      evidence_count(entry, "inconclusive"),
                      json_number_value(json_object_get(entry, "seconds")));
}

static ExitStatus status_of(const Evidence *evidence) {
    ExitStatus status = evidence_total(evidence, "inconclusive") ? EXIT_INCONCLUSIVE : EXIT_AGREE;
    size_t index, number;
    json_t *entry, *finding;
    json_array_foreach (json_object_get(evidence->report, "targets"), index, entry)
        json_array_foreach (json_object_get(entry, "findings"), number, finding) {
            if (json_is_true(json_object_get(finding, "emulator")))
                status = EXIT_INCONCLUSIVE;
            else if (!*sf_json_text_of(finding, "known"))
                return EXIT_DIVERGE;
        }
    return status;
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
    if (options->vary && evidence.targets->len != 1)
        return sf_cli_fail_with("--vary needs one target to be named");
    g_autofree char *findings = findings_directory(options);
    for (unsigned i = 0; i < evidence.targets->len; i++)
        if (!sweep_target(&evidence, evidence.targets->pdata[i], findings, &error))
            return sf_cli_fail(error);
    evidence_print(&evidence, print_details,
                   "target                cases        agree      diverge inconclusive  seconds",
                   print_summary);
    return scope_status(&evidence.scope, status_of(&evidence));
}

const Command sweep_command = {
    .name = "sweep",
    .arguments = "[TARGET...]",
    .summary = "Run every case of a small domain.",
    .example =
        "slicefuzz sweep --pack zlib.h crc32 --image libz.so.1 --port libmine.so --vary size=0..64",
    .shared_options = SIDES_OPTIONS " vary jobs out",
    .run = command_sweep,
};
