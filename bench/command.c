#include "bench/measure.h"
#include "harness/pack/load.h"
#include "harness/schema/document.h"
#include "slicefuzz/terminal.h"

#include <math.h>

enum { SMALL = 8, LARGE = 128 };

static const char *const harness_names[] = {"baseline", "unicorn", "native"};

static gboolean is_bare;
static char *beside;

static const GOptionEntry own_options[] = {
    {"bare", 0, 0, G_OPTION_ARG_NONE, &is_bare,
     "Compare with a bare loop over the original's calls, on a map that stays loaded"},
    {"beside", 0, 0, G_OPTION_ARG_STRING, &beside,
     "With --pack, time a built-in target against the reference too", "TARGET"},
    {0},
};

typedef struct {
    const Options *options;
    const Sides *sides;
    json_t *rows;
    const char *member; // of an archive, or NULL
} Bench;

static void keep_row(const Bench *bench, json_t *row) {
    if (bench->member)
        json_object_set_new(row, "member", sf_json_text(bench->member));
    json_array_append_new(bench->rows, row);
}

static void add_row(const Bench *bench, const Target *target, const char *load,
                    const double *rates) {
    json_t *row = json_pack("{ss ss}", "target", target->name, "load", load);
    FILE *out = bench->options->json ? stderr : stdout;
    sf_terminal_print(out, "%-*s %-10s", cli_name_width(), target->name, load);
    for (Harness harness = 0; harness < HARNESS_COUNT; harness++) {
        if (rates[harness] <= 0)
            continue;
        json_object_set_new(row, harness_names[harness], json_real(round(rates[harness])));
        sf_terminal_print(out, " %9.1f", rates[harness] / 1000);
        if (harness != HARNESS_BASELINE)
            sf_terminal_print(out, " %6.1fx", rates[harness] / rates[HARNESS_BASELINE]);
    }
    sf_terminal_print(out, "\n");
    (void)fflush(out);
    keep_row(bench, row);
}

static bool time_cases(const Bench *bench, const Target *target, const char *load,
                       const GPtrArray *cases, GError **error) {
    double rates[HARNESS_COUNT], seconds = bench->options->seconds ? bench->options->seconds : 0.3;
    int results = port_divert_output();
    bool measured = measure_alone(target, bench->sides, cases, seconds, rates, error);
    port_restore_output(results);
    if (!measured)
        return false;
    add_row(bench, target, load, rates);
    return true;
}

static bool has_list(const Field *field) {
    for (; field->name; field++)
        if (field->capacity || (field->members && has_list(field->members)))
            return true;
    return false;
}

static bool time_corpus(const Bench *bench, const Target *target, GPtrArray *corpus,
                        GError **error) {
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    for (unsigned i = 0; i < corpus->len; i++)
        g_ptr_array_add(cases, ((Document *)corpus->pdata[i])->input);
    return !cases->len || time_cases(bench, target, "corpus", cases, error);
}

static void time_fuzzer(const Bench *bench, const Target *target, Fuzzers fuzzer) {
    const char *name = fuzzer == FUZZER_AFL ? "afl" : "libfuzzer";
    double rates[HARNESS_COUNT] = {0},
           seconds = bench->options->seconds ? bench->options->seconds : 3;
    for (Harness harness = 0; harness < HARNESS_NATIVE + (bench->sides->cpu == CPU_NATIVE);
         harness++)
        rates[harness] =
            measure_fuzzing(target, bench->sides, harness, fuzzer, seconds, bench->options->seed);
    if (rates[HARNESS_BASELINE] > 0 && rates[HARNESS_UNICORN] > 0)
        add_row(bench, target, name, rates);
    else
        sf_terminal_print(stderr, "%s: `slicefuzz fuzz --engine %s` failed\n", target->name, name);
}

static bool time_target(const Bench *bench, const Target *target, GPtrArray *corpus,
                        GError **error) {
    if (target->effort && !sf_options_arguments(bench->options)[0]) {
        sf_terminal_print(stderr, "%s is slow, so it is timed only if it is named\n", target->name);
        return true;
    }
    bool sized = has_list(target->fields);
    for (uint32_t size = SMALL; size <= (sized ? LARGE : SMALL); size *= LARGE / SMALL) {
        g_autoptr(GError) reason = NULL;
        g_autoptr(GPtrArray) cases =
            measure_make_cases(target, bench->sides, size, bench->options->seed, &reason);
        if (!cases) {
            sf_terminal_print(stderr, "%s does not apply: %s\n", target->name, reason->message);
            return true;
        }
        g_autofree char *load = sized ? g_strdup_printf("size %u", size) : g_strdup("fresh");
        if (!time_cases(bench, target, load, cases, error))
            return false;
    }
    if (bench->options->fuzzers & FUZZER_LIBFUZZER)
        time_fuzzer(bench, target, FUZZER_LIBFUZZER);
    if (bench->options->fuzzers & FUZZER_AFL)
        time_fuzzer(bench, target, FUZZER_AFL);
    return time_corpus(bench, target, corpus, error);
}

static bool time_bare_loop(const Bench *bench, const Target *target, GError **error) {
    const Sides *sides = bench->sides;
    if (!target->renew || !sides_choice_asset(&bench->options->sides) ||
        sides->binary->image->pointer_size != 8)
        return sf_error_set(error,
                            "%s: --bare needs a 64-bit image, and a target whose cases are only "
                            "queries of a data file that is given",
                            target->name);
    g_autoptr(GPtrArray) cases =
        measure_make_cases(target, sides, LARGE, bench->options->seed, error);
    FILE *out = bench->options->json ? stderr : stdout;
    for (Harness harness = HARNESS_UNICORN; harness < HARNESS_NATIVE + (sides->cpu == CPU_NATIVE);
         harness++) {
        double rates[2], seconds = bench->options->seconds ? bench->options->seconds : 1;
        if (!cases ||
            !measure_beside_bare_loop(target, sides, harness, cases, seconds, rates, error))
            return false;
        sf_terminal_print(out, "%s on %-7s %8.0f cases a second, %3.0f%% of a bare loop's %.0f\n",
                          target->name, harness_names[harness], rates[0], 100 * rates[0] / rates[1],
                          rates[1]);
        keep_row(bench,
                 json_pack("{ss ss sf sf}", "target", target->name, "cpu", harness_names[harness],
                           "cases", round(rates[0]), "bare", round(rates[1])));
    }
    return true;
}

static bool time_members(const Bench *bench, const Target *target, GPtrArray *corpus,
                         GError **error) {
    g_autoptr(GPtrArray) groups = sides_group_documents(bench->sides, target, corpus);
    unsigned count = sides_member_count(bench->sides, target);
    for (unsigned i = 0; i < count; i++) {
        Bench own = {bench->options, sides_member(bench->sides, i), bench->rows,
                     count > 1 ? sides_member_name(bench->sides, i) : NULL};
        if (own.member)
            sf_terminal_print(bench->options->json ? stderr : stdout, "%s\n", own.member);
        if (!(is_bare ? time_bare_loop(&own, target, error)
                      : time_target(&own, target, groups->pdata[i], error)))
            return false;
    }
    return true;
}

// For that time, the built-in pack is the process's own.
static bool time_built_in(const Bench *bench, GError **error) {
    const Pack *own = pack, *built_in = pack_built_in(error);
    const char *own_path = g_steal_pointer(&pack_path);
    g_autoptr(GPtrArray) no_corpus = documents_new();
    SidesChoice choice = {bench->sides->binary->image->path, .cpu = bench->sides->cpu,
                          .floats = bench->sides->floats};
    Sides sides = {0};
    pack = built_in ? built_in : own;
    const Target *target = built_in ? target_named(beside, error) : NULL;
    bool is_timed =
        target && sides_open(&choice, true, false, &sides, error) &&
        time_target(&(Bench){bench->options, &sides, bench->rows}, target, no_corpus, error);
    sides_close(&sides);
    pack = own;
    pack_path = own_path;
    return is_timed;
}

// Over the rows that ran without a fuzzer.
static double geometric_mean(const json_t *rows) {
    double sum = 0, count = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        if (g_strv_contains((const char *[]){"libfuzzer", "afl", NULL},
                            sf_json_text_of(row, "load")))
            continue;
        sum += log(json_number_value(json_object_get(row, harness_names[HARNESS_UNICORN])) /
                   json_number_value(json_object_get(row, harness_names[HARNESS_BASELINE])));
        count++;
    }
    return exp(sum / count);
}

static bool time_targets(const Bench *bench, const GPtrArray *chosen, GPtrArray *corpus,
                         json_t *report, GError **error) {
    FILE *out = bench->options->json ? stderr : stdout;
    sf_terminal_print(out, "Thousands of cases a second, on Unicorn %s\n%-*s %-10s %9s %17s%s\n",
                      machine_unicorn_version(), cli_name_width(), "target", "load", "baseline",
                      "Unicorn", bench->sides->cpu == CPU_NATIVE ? "            native" : "");
    for (unsigned i = 0; i < chosen->len; i++)
        if (!time_members(bench, chosen->pdata[i], corpus, error))
            return false;
    if (!json_array_size(bench->rows))
        return sf_error_set(error, "%s: no target applies", bench->sides->binary->image->path);
    sf_terminal_print(out, "geometric mean without a fuzzer: %.1fx the baseline\n",
                      geometric_mean(bench->rows));
    json_object_set_new(report, "geometric_mean", json_real(geometric_mean(bench->rows)));
    return !beside || time_built_in(bench, error);
}

static ExitStatus command_bench(const Options *options) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) chosen = cli_targets(options, &error);
    g_autoptr(GPtrArray) corpus = documents_new();
    g_auto(Sides) sides = {0};
    if (!chosen || (options->corpus && !documents_read(corpus, options->corpus, &error)) ||
        !sides_open(&options->sides, true, false, &sides, &error) ||
        !cli_check_port(&sides, &error) || !cli_check_assets(&sides, chosen, NULL, &error))
        return sf_cli_fail(error);
    FILE *out = options->json ? stderr : stdout;
    sides_print(out, &sides);
    g_autoptr(json_t) report = json_pack("{ss s[]}", "unicorn", machine_unicorn_version(), "rows");
    Bench bench = {options, &sides, json_object_get(report, "rows")};
    for (unsigned i = 0; is_bare && i < chosen->len; i++)
        if (!time_members(&bench, chosen->pdata[i], corpus, &error))
            return sf_cli_fail(error);
    if (!is_bare && !time_targets(&bench, chosen, corpus, report, &error))
        return sf_cli_fail(error);
    sides_describe(report, &sides);
    if (options->json)
        sf_cli_print_json(report);
    return EXIT_AGREE;
}

const Command bench_command = {
    .name = "bench",
    .arguments = "[TARGET...]",
    .summary = "Measure cases a second, beside the usual Unicorn harness.",
    .example = "slicefuzz bench --engine both",
    .shared_options = "pack image port assets cpu floats json engine time seed corpus",
    .own_options = own_options,
    .run = command_bench,
};
