#include "bench/measure.h"

#include "bench/baseline.h"
#include "harness/base/paths.h"
#include "harness/schema/codec.h"
#include "harness/schema/document.h"
#include "harness/schema/mutate.h"
#include "slicefuzz/file.h"

#include <time.h>

enum { CASES = 128, TURNS = 5 };

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

typedef struct {
    GBytes *packed;
    int64_t blocks;
} Candidate;

static int by_most_blocks(const void *left, const void *right) {
    int64_t one = ((const Candidate *)left)->blocks, other = ((const Candidate *)right)->blocks;
    return (one < other) - (one > other);
}

GPtrArray *measure_make_cases(const Target *target, const Sides *sides, uint32_t size,
                              uint64_t seed, GError **error) {
    Sides emulated = *sides;
    emulated.cpu = CPU_UNICORN;
    g_autoptr(Pair) pair = pair_open(target, &emulated, error);
    if (!pair)
        return NULL;
    Mutator mutator = {target, sides->floats, {seed}, .assets = sides->assets};
    Candidate candidates[2 * CASES];
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        case_generate(&mutator, pair->input, size);
        sf_original_run(pair->original);
        candidates[i] =
            (Candidate){case_pack(target, pair->input), -pair->original->machine->budget};
    }
    qsort(candidates, G_N_ELEMENTS(candidates), sizeof *candidates, by_most_blocks);
    GPtrArray *cases = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        g_ptr_array_add(cases, candidates[i].packed);
    g_ptr_array_set_size(cases, CASES);
    return cases;
}

// Returns how many agreed.
static unsigned run_all(Pair *pair, const GPtrArray *cases) {
    unsigned agreed = 0;
    for (unsigned i = 0; i < cases->len; i++) {
        case_unpack(pair->target, cases->pdata[i], pair->input);
        agreed += pair_run(pair) == VERDICT_AGREE;
    }
    return agreed;
}

static double take_turn(Pair *pair, const GPtrArray *cases, double seconds) {
    double start = cpu_seconds(), spent, count = 0;
    do {
        run_all(pair, cases);
        count += cases->len;
    } while ((spent = cpu_seconds() - start) < seconds);
    return count / spent;
}

bool measure_alone(const Target *target, const Sides *sides, const GPtrArray *cases, double seconds,
                   double rates[HARNESS_COUNT], GError **error) {
    Sides choices[HARNESS_COUNT];
    Pair *pairs[HARNESS_COUNT] = {0};
    unsigned agreed[HARNESS_COUNT] = {0};
    for (Harness harness = 0; harness < HARNESS_COUNT; harness++) {
        rates[harness] = 0;
        choices[harness] = *sides;
        choices[harness].cpu = harness == HARNESS_NATIVE ? CPU_NATIVE : CPU_UNICORN;
        if (harness != HARNESS_NATIVE || sides->cpu == CPU_NATIVE)
            pairs[harness] = pair_open(target, &choices[harness], NULL);
        if (pairs[harness] && harness == HARNESS_BASELINE)
            baseline_attach(pairs[harness]->original);
        if (pairs[harness])
            agreed[harness] = run_all(pairs[harness], cases);
    }
    // The best turn of each is the one that other programs disturbed least.
    for (int turn = 0; turn < TURNS * HARNESS_COUNT; turn++) {
        Harness harness = turn % HARNESS_COUNT;
        double rate = pairs[harness] ? take_turn(pairs[harness], cases, seconds / TURNS) : 0;
        rates[harness] = MAX(rates[harness], rate);
    }
    for (Harness harness = 0; harness < HARNESS_COUNT; harness++)
        g_clear_pointer(&pairs[harness], pair_close);
    return agreed[HARNESS_BASELINE] == agreed[HARNESS_UNICORN] ||
           sf_error_set(error, "%s: the baseline gives other verdicts, so the rates mean nothing",
                        target->name);
}

static void add_option(GStrvBuilder *command, const char *option, const char *value) {
    if (value)
        g_strv_builder_add_many(command, option, value, NULL);
}

double measure_fuzzing(const Target *target, const Options *options, const char *image,
                       Harness harness, const char *fuzzer, double seconds) {
    g_autofree char *directory = g_dir_make_tmp("slicefuzz-bench-XXXXXX", NULL);
    if (!directory)
        return 0;
    g_autofree char *program = paths_installed("bin/slicefuzz");
    g_autofree char *time = g_strdup_printf("%.3f", seconds);
    g_autofree char *seed = g_strdup_printf("%" G_GINT64_FORMAT, options->seed ? options->seed : 1);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_strv_builder_add_many(
        command, program, "fuzz", target->name, "--json", "--no-corpus", "--jobs", "1", "--engine",
        fuzzer, "--time", time, "--seed", seed, "--out", directory, "--image", image, "--cpu",
        harness == HARNESS_NATIVE ? "native" : "unicorn", "--floats",
        (const char *[]){"all", "finite", "exact"}[options->sides.floats], NULL);
    add_option(command, "--port", options->sides.port);
    add_option(command, "--pack", options->pack);
    for (unsigned kind = 0; pack->asset_kinds[kind].option; kind++) {
        g_autofree char *option = g_strconcat("--", pack->asset_kinds[kind].option, NULL);
        add_option(command, option, options->sides.assets[kind]);
    }
    g_auto(GStrv) argv = g_strv_builder_end(command);
    g_auto(GStrv) environment = g_get_environ();
    if (harness == HARNESS_BASELINE)
        environment = g_environ_setenv(environment, BASELINE_VARIABLE, "1", true);
    g_autofree char *output = NULL;
    g_spawn_sync(NULL, argv, environment, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL,
                 NULL, NULL);
    sf_file_remove_tree(directory);
    g_autoptr(json_t) report = output ? json_loads(output, 0, NULL) : NULL;
    double spent = json_number_value(json_object_get(report, "seconds"));
    return spent > 0 ? json_number_value(json_object_get(report, "executions")) / spent : 0;
}
