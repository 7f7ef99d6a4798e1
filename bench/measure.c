#include "bench/measure.h"

#include "bench/bare.h"
#include "bench/baseline.h"
#include "harness/base/parallel.h"
#include "harness/campaign/supervisor.h"
#include "harness/schema/codec.h"
#include "harness/schema/document.h"
#include "harness/schema/mutate.h"
#include "slicefuzz/file.h"

#include <time.h>

enum { CASES = 128, TURNS = 5 };

static Sides sides_for(const Sides *sides, Harness harness) {
    Sides choice = *sides;
    choice.cpu = harness == HARNESS_NATIVE ? CPU_NATIVE : CPU_UNICORN;
    choice.adapt_original = harness == HARNESS_BASELINE ? baseline_attach : NULL;
    return choice;
}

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
    Sides emulated = sides_for(sides, HARNESS_UNICORN);
    g_autoptr(Pair) pair = pair_open(target, &emulated, error);
    if (!pair)
        return NULL;
    Mutator mutator = {target, sides->floats, {seed}, .assets = sides->assets};
    Candidate candidates[2 * CASES];
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        case_generate(&mutator, pair->input, size);
        if (target->effort && target->thin)
            target->thin(pair->input, &mutator.random);
        sf_original_run(pair->original);
        candidates[i] = (Candidate){case_pack(target, pair->input),
                                    pair->original->spent ? pair->original->spent
                                                          : -pair->original->machine->budget};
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
        agreed += pair_compare(pair) == VERDICT_AGREE;
    }
    return agreed;
}

static double time_round(Pair *pair, const GPtrArray *cases, double seconds) {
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
        choices[harness] = sides_for(sides, harness);
        if (harness != HARNESS_NATIVE || sides->cpu == CPU_NATIVE)
            pairs[harness] = pair_open(target, &choices[harness], NULL);

        if (pairs[harness])
            agreed[harness] = run_all(pairs[harness], cases);
    }
    // The best turn of each is the one that other programs disturbed least.
    for (int turn = 0; turn < TURNS * HARNESS_COUNT; turn++) {
        Harness harness = turn % HARNESS_COUNT;
        double rate = pairs[harness] ? time_round(pairs[harness], cases, seconds / TURNS) : 0;
        rates[harness] = MAX(rates[harness], rate);
    }
    for (Harness harness = 0; harness < HARNESS_COUNT; harness++)
        g_clear_pointer(&pairs[harness], pair_close);
    return agreed[HARNESS_BASELINE] == agreed[HARNESS_UNICORN] ||
           sf_error_set(error, "%s: the baseline gives other verdicts, so the rates mean nothing",
                        target->name);
}

bool measure_beside_bare_loop(const Target *target, const Sides *sides, Harness harness,
                              const GPtrArray *cases, double seconds, double rates[2],
                              GError **error) {
    Sides choice = sides_for(sides, harness);
    g_autoptr(Pair) pair = pair_open(target, &choice, error);
    if (!pair)
        return false;
    run_all(pair, cases);
    BareLoop *loop = bare_loop_new(pair->original, cases);
    double spent = 1;
    rates[0] = rates[1] = 0;
    for (int turn = 0; turn < TURNS && spent > 0; turn++) {
        double rate = time_round(pair, cases, seconds / TURNS), all = 0, count = 0;
        for (; all < seconds / TURNS && (spent = bare_loop_run(loop)) > 0; count += cases->len)
            all += spent;
        rates[0] = MAX(rates[0], rate);
        rates[1] = MAX(rates[1], count / all);
    }
    bare_loop_free(loop);
    return spent > 0 || sf_error_set(error, "%s: its calls fail in a bare loop", target->name);
}

typedef struct {
    Supervisor supervisor;
    const Target *target;
    const char *directory;
} TimedCampaign;

// In a process of its own, as a supervisor takes over its signals and children.
static json_t *time_campaign(size_t unused, void *context) {
    (void)unused;
    TimedCampaign *timed = context;
    Supervisor *supervisor = &timed->supervisor;
    if (sides_have_users_port(supervisor->sides))
        supervisor->sides->port->isolated = true;
    supervisor_init(supervisor);
    if (!freopen("/dev/null", "w", stderr) ||
        !supervisor_add_target(supervisor, timed->target, NULL) ||
        !supervisor_open(supervisor, timed->directory, NULL) || !supervisor_run(supervisor, NULL))
        return json_null();
    return json_real((double)campaign_total(supervisor->campaign).executions /
                     campaign_seconds(supervisor->campaign));
}

double measure_fuzzing(const Target *target, const Sides *sides, Harness harness, Fuzzers fuzzer,
                       double seconds, uint64_t seed) {
    g_autofree char *directory = g_dir_make_tmp("slicefuzz-bench-XXXXXX", NULL);
    if (!directory)
        return 0;
    Sides choice = sides_for(sides, harness);
    choice.is_stand_in = false;
    TimedCampaign timed = {{&choice, fuzzer, 1, seconds, seed ? seed : 1}, target, directory};
    g_autoptr(json_t) rates = parallel_run((Tasks){1, 1, time_campaign, &timed});
    sf_file_remove_tree(directory);
    return json_number_value(json_array_get(rates, 0));
}
