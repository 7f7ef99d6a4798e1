#include "harness/explore/worker.h"

#include "harness/explore/loop.h"
#include "harness/explore/store.h"

enum { CRASHES_PER_WORKER = 50000 };
enum { BATCH_BYTES = 16384, BYTES_OF_ANY_CASE = 64, BATCH_DEPTH = 4 };

static void publish_constants(const Pair *pair, Status *status) {
    g_autoptr(GArray) constants = pair_constants(pair);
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
        sides->port->survivable = *status->crash ? status->crash : NULL;
    }
    Pair *pair = pair_open(status_target(status), sides, error);
    if (pair)
        pair->tally = &status->tally;
    if (pair && pair->history)
        pair->port->history = &status->history;
    return pair;
}

static void shorten_hangs(const Worker *worker) {
    if (worker->status->hung && worker->executor.pair->port)
        worker->executor.pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
}

Worker *worker_open(Status *status, void (*adapt_original)(Original *original)) {
    Worker *worker = g_new(Worker, 1);
    *worker =
        (Worker){status, .saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_autoptr(GError) error = NULL;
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
    shorten_hangs(worker);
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

// Isolation is slow, so once a crash is on record, workers go back to surviving it in process. It
// may leak each time, so such a worker is replaced now and then.
static void note_crash(Worker *worker, const char *detail) {
    Status *status = worker->status;
    if (!*status->crash) {
        g_strlcpy(status->crash, detail, MIN(strcspn(detail, ":") + 1, sizeof status->crash));
        status->stop = true;
    } else if (++worker->crashes == CRASHES_PER_WORKER) {
        status->stop = true;
    }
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

static void diagnose(Worker *worker) {
    Status *status = worker->status;
    Executor *executor = &worker->executor;
    bool hung = executor->pair->port && executor->pair->right->outcome == OUTCOME_BUDGET;
    g_autofree char *reason = NULL;
    g_autoptr(GPtrArray) findings = executor_diagnose(executor, &reason);
    if (reason) {
        reasons_add(&status->reasons, reason);
        status->inconclusive++;
    }
    for (unsigned i = 0; i < findings->len; i++)
        save(worker, findings->pdata[i]);
    executor_restore_counters(executor);
    status->hung |= hung;
    shorten_hangs(worker);
    worker->generator.decoded = false;
}

static void note_divergence(Worker *worker) {
    const Pair *pair = worker->executor.pair;
    worker->status->divergences++;
    if (pair->history && pair->right->outcome == OUTCOME_FAULT)
        note_crash(worker, pair->right->detail);
    if (worker->executor.needs_diagnosis)
        diagnose(worker);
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
    Verdict verdict = executor_run(executor, status->mutated);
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
    generator_load(&worker->generator, bytes, size);
    return run_case(worker);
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

bool worker_run_batch(Worker *worker, const uint8_t *bytes, size_t size) {
    Batch batch = {worker};
    if (!worker->sides.adapt_original) // another back end is measured as a plain fuzzer runs it
        explore(&worker->generator,
                &(Exploration){&(Seed){bytes, size}, 1, BATCH_DEPTH, .is_guided = true,
                               .run = run_in_batch, .context = &batch});
    counters_clear(&worker->executor.counters);
    return batch.has_new_coverage;
}

static int compare_sizes(const void *left, const void *right) {
    size_t first = g_bytes_get_size((*(Document *const *)left)->input);
    size_t second = g_bytes_get_size((*(Document *const *)right)->input);
    return (first > second) - (first < second);
}

// Every case of the corpus runs. The shortest for each piece of coverage joins the queue.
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
        if (worker_run(worker, bytes, size) && !queue_add(queue, bytes, size, error))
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
