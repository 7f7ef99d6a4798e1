#include "harness/explore/worker.h"

#include "harness/explore/store.h"
#include "harness/finding/death.h"
#include "harness/run/hang_policy.h"

#include <sys/resource.h>

enum { DEATHS_PER_WORKER = 200000, DEATHS_PER_LOOK = 64, MOST_KIB_LEAKED = 256 << 10 };
enum { BATCH_BYTES = 16384, BYTES_OF_ANY_CASE = 64, BATCH_DEPTH = 4, MOST_DEAD_SEEDS = 1024 };
enum { MOST_BLOCKS_QUEUED = 1000000 };

static void publish_constants(const Pair *pair, Status *status) {
    status->texts.count = 0;
    g_autoptr(GArray) constants = pair_constants(pair, &status->texts);
    status->constant_count = MIN(constants->len, STATUS_MAX_CONSTANTS);
    for (unsigned i = 0; i < status->constant_count; i++)
        status->constants[i] = g_array_index(constants, uint32_t, i);
}

static Pair *open_pair(Worker *worker, void (*adapt_original)(Original *), GError **error) {
    Status *status = worker->status;
    const Orders *orders = &status->orders;
    Sides *sides = &worker->sides;
    SidesChoice choice = status_choice(status);
    if (!sides_open(&choice, true, orders->isolate_port, sides, error))
        return NULL;
    if (!status_fits_sides(status, sides)) {
        sf_error_set(error,
                     "the image, port or a data file has changed since the campaign started");
        return NULL;
    }
    sides->is_stand_in = orders->is_stand_in;
    sides->adapt_original = orders->adapts_original ? adapt_original : NULL;
    // The supervisor then runs the case again with the port isolated, which also keeps its message.
    if (choice.port) {
        sides->port->ends_process = true;
        sides->port->survivable = status->deaths;
    }
    Pair *pair = pair_open(status_target(status), sides, error);
    if (pair)
        pair->tally = &status->tally;
    if (pair && pair->history)
        pair->port->history = &status->history;
    return pair;
}

static void heed_deaths(Worker *worker) {
    const char *deaths = worker->status->deaths;
    Mutator *mutator = &worker->generator.mutator;
    if (*deaths && !mutator->steering)
        mutator->steering = steering_new();
    if (death_is_among(deaths, HANG_DETAIL))
        hang_policy_hurry(worker->executor.pair->port);
}

Worker *worker_open(Status *status, void (*adapt_original)(Original *original)) {
    Worker *worker = g_new(Worker, 1);
    *worker =
        (Worker){status, .saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .new_deaths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                 .dead_seeds = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                     (GDestroyNotify)g_bytes_unref, NULL)};
    g_autoptr(GError) error = NULL;
    int64_t start = g_get_monotonic_time();
    Pair *pair = open_pair(worker, adapt_original, &error);
    if (!pair)
        status_fail(status, error);
    publish_constants(pair, status);
    generator_init(&worker->generator, status_mutator(status, worker->sides.assets, false),
                   pair->input);
    worker->generator.packed = status->current;
    worker->generator.size = &status->current_size;
    generator_keep_limits(&worker->generator, pair);
    executor_init(&worker->executor, pair, THROTTLE_TIMED);
    stages_init(&worker->stages, &worker->generator, &worker->executor,
                g_get_monotonic_time() - start);
    heed_deaths(worker);
    return worker;
}

static void note_edges(uint8_t *restrict reached, const uint8_t *restrict counters, size_t size) {
    for (size_t i = 0; i < MIN(size, STATUS_MAX_COUNTERS); i++)
        reached[i] |= counters[i];
}

// A reason may be slow to find, so it is asked for at doubling counts.
static void note_inconclusive(Worker *worker) {
    Status *status = worker->status;
    if (status->inconclusive + 1 >= worker->next_reason && status->reasons.count < MAX_REASONS) {
        g_autofree char *reason = executor_explain(&worker->executor);
        reasons_add(&status->reasons, reason);
        worker->next_reason = 2 * (status->inconclusive + 1);
        worker->generator.decoded = false;
    }
    status->inconclusive++;
}

// Each death may leak, so a worker that survives them is replaced now and then.
static void count_death(Worker *worker) {
    struct rusage usage;
    if (worker->deaths++ % DEATHS_PER_LOOK || getrusage(RUSAGE_SELF, &usage) != 0)
        return;
    if (!worker->first_memory)
        worker->first_memory = usage.ru_maxrss;
    if (worker->deaths > DEATHS_PER_WORKER ||
        usage.ru_maxrss > worker->first_memory + MOST_KIB_LEAKED)
        worker->status->stop = true;
}

// Isolation is slow, so the next worker survives that kind in process, if it can.
static void put_on_record(Worker *worker, const char *kind) {
    Status *status = worker->status;
    status->has_new_death |= death_add_kind(status->deaths, sizeof status->deaths, kind);
    if (status->orders.isolate_port)
        status->stop = true;
    heed_deaths(worker);
}

static void save(Worker *worker, const Finding *finding) {
    Status *status = worker->status;
    char *key =
        g_strdup_printf("%s %d %d", finding->signature, finding->known != NULL, finding->emulator);
    if (!g_hash_table_add(worker->saved, key))
        return;
    g_autoptr(GError) error = NULL;
    if (!store_finding(status->orders.directory, finding, worker->executor.pair, &error))
        status_fail(status, error);
    status->saves++;
}

static bool port_died(const Worker *worker) {
    const Pair *pair = worker->executor.pair;
    return pair->history && port_side_died(pair->port);
}

static bool has_new_death(const Worker *worker) {
    return port_died(worker) &&
           !death_is_among(worker->status->deaths, worker->executor.pair->right->detail);
}

static void mark_diagnosis(const Worker *worker, bool is_under_way) {
    PortSide *port = worker->executor.pair->port;
    if (port)
        port->hangs->is_diagnosing = is_under_way;
}

static void diagnose(Worker *worker) {
    Status *status = worker->status;
    Executor *executor = &worker->executor;
    const Observation *seen = executor->pair->right;
    Outcome outcome = seen->outcome;
    g_autofree char *new_death = has_new_death(worker) ? g_strdup(seen->detail) : NULL;
    // Its finding has the port's last words and its place, which this worker no longer looks for.
    bool is_on_record = port_died(worker) && !new_death;
    g_autofree char *reason = NULL;
    mark_diagnosis(worker, true);
    g_autoptr(GPtrArray) findings = executor_diagnose(executor, &reason);
    if (reason) {
        reasons_add(&status->reasons, reason);
        status->inconclusive++;
    }
    for (unsigned i = 0; i < findings->len; i++)
        if (!is_on_record || ((const Finding *)findings->pdata[i])->symptom != SYMPTOM_OUTCOME)
            save(worker, findings->pdata[i]);
    mark_diagnosis(worker, false);
    executor_restore_counters(executor);
    if (new_death && death_find(findings, executor->pair, outcome, new_death))
        put_on_record(worker, new_death);
    worker->generator.decoded = false;
}

// To the throttle, all deaths look alike. A kind that gives no finding is tried at doubling counts.
static bool is_death_due(Worker *worker) {
    const char *detail = worker->executor.pair->right->detail;
    char *kind = g_strndup(detail, death_kind_length(detail));
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(worker->new_deaths, kind));
    g_hash_table_insert(worker->new_deaths, kind, GSIZE_TO_POINTER(before + 1));
    return (before & (before + 1)) == 0;
}

static void note_divergence(Worker *worker) {
    worker->status->divergences++;
    if (worker->executor.needs_diagnosis || (has_new_death(worker) && is_death_due(worker)))
        diagnose(worker);
}

// Notes how the port took the case. `start` is 0 unless the mutator is being steered.
static void note_end(Worker *worker, int64_t start) {
    const Observation *seen = worker->executor.pair->right;
    bool died = seen->outcome > OUTCOME_ERROR && (port_died(worker) || hang_was_cut_short(seen));
    worker->is_dead_end = died || seen->outcome == OUTCOME_DECLINED;
    if (G_UNLIKELY(died))
        count_death(worker);
    if (G_UNLIKELY(worker->is_dead_end && !worker->last_alive))
        worker->last_alive = g_byte_array_new();
    if (G_LIKELY(!start))
        return;
    int64_t now = g_get_monotonic_time();
    steering_learn(worker->generator.mutator.steering, died ? now - start + 1 : 0, now);
}

// Runs the generator's case.
static bool run_case(Worker *worker) {
    Status *status = worker->status;
    Executor *executor = &worker->executor;
    PortSide *port = executor->pair->port;
    if (G_UNLIKELY(status->stop))
        status_leave(status, WORKER_STOPPED);
    status->in_case = true;
    if (port) {
        port->packed = status->current;
        port->packed_size = status->current_size;
    }
    int64_t start = G_UNLIKELY(worker->generator.mutator.steering) ? g_get_monotonic_time() : 0;
    Verdict verdict = executor_run(executor, status->mutated);
    note_end(worker, start);
    if (executor->feedback != FEEDBACK_SKIPPED && verdict != VERDICT_SKIPPED)
        note_edges(status->reached, executor->edges->counters, executor->edges->size);
    if (G_UNLIKELY(verdict == VERDICT_INCONCLUSIVE))
        note_inconclusive(worker);
    else if (G_UNLIKELY(verdict == VERDICT_DIVERGE))
        note_divergence(worker);
    if (executor->feedback == FEEDBACK_SKIPPED || executor->feedback == FEEDBACK_UNUSABLE)
        counters_clear(&executor->counters);
    // The same for every case: libFuzzer gives up when none has any coverage.
    executor->edges->counters[0] = 1;
    status->in_case = status->mutated = false;
    status->executions++;
    return executor->feedback == FEEDBACK_NEW;
}

bool worker_run(Worker *worker, const uint8_t *bytes, size_t size) {
    bool is_mutated = worker->status->mutated;
    generator_load(&worker->generator, bytes, size);
    bool is_new = run_case(worker);
    if (worker->is_dead_end && !is_mutated &&
        g_hash_table_size(worker->dead_seeds) < MOST_DEAD_SEEDS)
        g_hash_table_add(worker->dead_seeds, g_bytes_new(bytes, size));
    if (!worker->is_dead_end && worker->last_alive)
        g_byte_array_append(g_byte_array_set_size(worker->last_alive, 0), bytes, size);
    return is_new;
}

// A fuzzer mutates its last case further, and keeps its first whatever became of that.
Seed worker_choose_parent(Worker *worker, const uint8_t *bytes, size_t size) {
    const GByteArray *alive = worker->last_alive;
    if (G_LIKELY(!alive) || !alive->len)
        return (Seed){bytes, size};
    const Status *status = worker->status;
    g_autoptr(GBytes) asked = g_bytes_new_static(bytes, size);
    bool is_last = size == status->current_size && memcmp(bytes, status->current, size) == 0;
    return (is_last && worker->is_dead_end) || g_hash_table_contains(worker->dead_seeds, asked)
               ? (Seed){alive->data, alive->len}
               : (Seed){bytes, size};
}

typedef struct {
    Worker *worker;
    size_t bytes; // that have run; long cases are slow, so a batch has fewer of them
    bool has_new_coverage;
} Batch;

static bool run_in_batch(void *context) {
    Batch *batch = context;
    Worker *worker = batch->worker;
    status_note_mutation(worker->status);
    counters_clear(&worker->executor.counters);
    batch->has_new_coverage = run_case(worker);
    batch->bytes += BYTES_OF_ANY_CASE + worker->status->current_size;
    return !batch->has_new_coverage && batch->bytes < BATCH_BYTES;
}

bool worker_run_batch(Worker *worker, Seed parent) {
    Batch batch = {worker};
    const Exploration mutations = {&parent,
                                   1,
                                   BATCH_DEPTH,
                                   .is_guided = true,
                                   .run = run_in_batch,
                                   .context = &batch,
                                   .is_dead_end = &worker->is_dead_end};
    if (!worker->sides.adapt_original) // another back end is measured as a plain fuzzer runs it
        stages_run(&worker->stages, &mutations);
    counters_clear(&worker->executor.counters);
    return batch.has_new_coverage;
}

static int compare_sizes(const void *left, const void *right) {
    size_t first = g_bytes_get_size((*(Document *const *)left)->input);
    size_t second = g_bytes_get_size((*(Document *const *)right)->input);
    return (first > second) - (first < second);
}

// Every case of the corpus runs. The shortest for each piece of coverage joins the queue, unless it
// is slow: each turn begins by running the queue.
static bool run_corpus(Worker *worker, GError **error) {
    const Target *target = worker->executor.pair->target;
    const Counters *counters = &worker->executor.counters;
    g_autoptr(GPtrArray) seeds = documents_read_recorded(target, error);
    if (!seeds)
        return false;
    g_ptr_array_sort(seeds, compare_sizes);
    g_autofree char *queue = queue_path(worker->status->orders.directory, target);
    // With no corpus, the fuzzers would start from the plainest case too, but not keep it.
    static const uint32_t plainest;
    for (unsigned i = 0; i < MAX(seeds->len, 1); i++) {
        size_t size = sizeof plainest;
        const void *bytes =
            seeds->len ? g_bytes_get_data(((Document *)seeds->pdata[i])->input, &size) : &plainest;
        counters_clear(counters);
        if (worker_run(worker, bytes, size) &&
            worker->executor.pair->original->spent < MOST_BLOCKS_QUEUED &&
            !queue_add(queue, bytes, size, error))
            return false;
    }
    return true;
}

void worker_start(Worker *worker) {
    Status *status = worker->status;
    g_autoptr(GError) error = NULL;
    if (status->orders.rerun)
        worker_run(worker, status->current, status->current_size);
    if (status->orders.run_corpus && !run_corpus(worker, &error))
        status_fail(status, error);
    counters_clear(&worker->executor.counters);
}
