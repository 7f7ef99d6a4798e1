#include "harness/explore/body.h"

#include "harness/explore/divergences.h"
#include "harness/explore/store.h"

// The gap between sampled cases grows while the samples show nothing new.
enum { SAMPLES_PER_STEP = 32, LONGEST_GAP = 31, LONGEST_NATIVE_GAP = 127 };
enum { CRASHES_PER_WORKER = 50000 };
enum { BROOD_BYTES = 16384, BYTES_OF_ANY_CASE = 64, GENERATIONS = 4 };

typedef struct {
    Body body;
    Status *status;
    Sides sides;
    Pair *pair;
    Divergences *divergences;
    const Edges *edges;
    uint8_t *kept_counters;
    Original *learner; // on Unicorn, beside an original on the host CPU
    uint8_t *seen_counters;
    uint64_t dull_samples, until_sample, crashes;
} Worker;

static void share_constants(const Pair *pair, Status *status) {
    g_autoptr(GArray) constants = pair_constants(pair);
    status->constant_count = MIN(constants->len, STATUS_MAX_CONSTANTS);
    for (unsigned i = 0; i < status->constant_count; i++)
        status->constants[i] = g_array_index(constants, uint32_t, i);
}

static bool open_sides(Worker *worker, void (*adapt_original)(Original *), GError **error) {
    Orders *orders = &worker->status->orders;
    const Target *target = status_target(worker->status);
    SidesChoice choice = status_choice(worker->status);
    if (!sides_open(&choice, true, orders->isolate_port, &worker->sides, error))
        return false;
    if (!status_fits_sides(worker->status, &worker->sides))
        return sf_error_set(
            error, "the image, port or a data file has changed since the campaign started");
    worker->sides.is_stand_in = orders->is_stand_in;
    worker->sides.adapt_original = adapt_original;
    // The supervisor then runs the case again with the port isolated, which also keeps its message.
    if (choice.port) {
        worker->sides.port->ends_process = true;
        worker->sides.port->survivable = *worker->status->crash ? worker->status->crash : NULL;
    }
    Pair *pair = worker->pair = pair_open(target, &worker->sides, error);
    if (pair && pair->history)
        pair->port->history = &worker->status->history;
    // If Unicorn cannot run the target, only the port's edges guide the fuzzer.
    if (pair && orders->cpu == CPU_NATIVE)
        worker->learner =
            original_open(target, worker->sides.binary, CPU_UNICORN, pair->input, NULL, NULL);
    return pair;
}

Body *body_open(Status *status, void (*adapt_original)(Original *original)) {
    Worker *worker = g_new0(Worker, 1);
    worker->status = status;
    g_autoptr(GError) error = NULL;
    if (!open_sides(worker, adapt_original, &error))
        status_fail(status, error);
    Pair *pair = worker->pair;
    share_constants(pair, status);
    breeder_init(&worker->body.breeder, status, worker->sides.assets, pair->input);
    worker->divergences = divergences_new(pair, status);

    Counters *counters = &worker->body.counters;
    worker->edges = &(worker->learner ? worker->learner : pair->original)->machine->edges;
    counters_add(counters, worker->edges->counters, worker->edges->size);
    if (pair->versus)
        counters_add(counters, pair->versus->machine->edges.counters,
                     pair->versus->machine->edges.size);
    else
        counters_add(counters, worker->sides.port->counters, worker->sides.port->counter_count);
    worker->body.brood_bytes = adapt_original ? 0 : BROOD_BYTES;
    worker->kept_counters = g_malloc(counters->size);
    worker->seen_counters = g_malloc0(counters->size);
    return &worker->body;
}

static void note_edges(uint8_t *restrict reached, const uint8_t *restrict counters, size_t size) {
    for (size_t i = 0; i < MIN(size, STATUS_MAX_COUNTERS); i++)
        reached[i] |= counters[i];
}

static bool is_dull(Worker *worker) {
    const Counters *all = &worker->body.counters;
    if (!worker->learner)
        return !counters_are_new(all, worker->seen_counters);
    Counters right_side = {.regions[0] = all->regions[1], .count = all->count - 1};
    return !counters_are_new(&right_side, worker->seen_counters + worker->edges->size);
}

// Whether the fuzzer gets this case's coverage. Weighing it costs libFuzzer more than the case did,
// and on the host CPU it takes a run on Unicorn, so of dull mutations only a sample shows any. The
// rest show none at all: a fuzzer never keeps a case whose coverage differs when it runs again.
static bool settle_coverage(Worker *worker) {
    const Pair *pair = worker->pair;
    // A queue of crashes and hangs would breed more of them, and they are slow.
    bool crashed = MAX(pair->left->outcome, pair->right->outcome) > OUTCOME_ERROR;
    bool dull = !crashed && is_dull(worker);
    if (dull && worker->status->mutated && worker->until_sample--)
        return false;
    if (worker->learner) {
        sf_original_run(worker->learner);
        dull &= crashed || !counters_are_new(&worker->body.counters, worker->seen_counters);
    }
    note_edges(worker->status->reached, worker->edges->counters, worker->edges->size);
    worker->dull_samples = dull || crashed ? worker->dull_samples + 1 : 0;
    worker->until_sample = MIN(worker->dull_samples / SAMPLES_PER_STEP,
                               worker->learner ? LONGEST_NATIVE_GAP : LONGEST_GAP);
    return !crashed;
}

static void note_doubt(Status *status, const Pair *pair) {
    const Observation *seen =
        pair->left->outcome == OUTCOME_INCONCLUSIVE ? pair->left : pair->right;
    status_add_doubt(status, seen->detail);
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

static void diagnose(Worker *worker) {
    counters_save(&worker->body.counters, worker->kept_counters);
    divergences_diagnose(worker->divergences);
    counters_restore(&worker->body.counters, worker->kept_counters);
    worker->body.breeder.decoded = false;
}

bool body_run(Body *body, const uint8_t *bytes, size_t size) {
    Worker *worker = (Worker *)body;
    Status *status = worker->status;
    Pair *pair = worker->pair;
    if (G_UNLIKELY(status->stop))
        status_leave(status, WORKER_STOPPED);
    breeder_load(&body->breeder, bytes, size);
    status->in_case = true;
    if (pair->port) {
        pair->port->packed = body->breeder.packed;
        pair->port->packed_size = *body->breeder.size;
    }
    Verdict verdict = pair_run(pair);
    bool has_coverage = settle_coverage(worker);
    if (!has_coverage)
        counters_clear(&body->counters);
    if (G_UNLIKELY(verdict == VERDICT_DIVERGE && pair->history &&
                   pair->right->outcome == OUTCOME_FAULT))
        note_crash(worker, pair->right->detail);
    if (G_UNLIKELY(verdict == VERDICT_INCONCLUSIVE))
        note_doubt(status, pair);
    else if (G_UNLIKELY(verdict == VERDICT_DIVERGE) && divergences_count(worker->divergences))
        diagnose(worker);
    // The same for every case: libFuzzer gives up when none has any coverage.
    worker->edges->counters[0] = 1;
    status->in_case = status->mutated = false;
    status->executions++;
    return has_coverage && !worker->dull_samples;
}

bool body_run_brood(Body *body, const uint8_t *bytes, size_t size) {
    Breeder *breeder = &body->breeder;
    bool promising = false;
    // Long cases are slow, so they get fewer.
    for (size_t i = 0, spent = 0; spent < body->brood_bytes && !promising; i++) {
        if (i % GENERATIONS == 0)
            breeder_load(breeder, bytes, size);
        size_t new_size = breeder_mutate(breeder, NULL, 0);
        counters_clear(&body->counters);
        promising = body_run(body, breeder->packed, new_size);
        spent += BYTES_OF_ANY_CASE + new_size;
    }
    counters_clear(&body->counters);
    return promising;
}

static int compare_sizes(const void *left, const void *right) {
    size_t first = g_bytes_get_size((*(Document *const *)left)->input);
    size_t second = g_bytes_get_size((*(Document *const *)right)->input);
    return (first > second) - (first < second);
}

// Every case of the corpus runs. The shortest for each piece of coverage joins the queue.
static bool run_corpus(Worker *worker, GError **error) {
    const Target *target = worker->pair->target;
    const Counters *counters = &worker->body.counters;
    g_autoptr(GPtrArray) seeds = documents_read_recorded(target, error);
    if (!seeds)
        return false;
    g_ptr_array_sort(seeds, compare_sizes);
    g_autofree char *queue = queue_path(worker->status->orders.directory, target);
    for (unsigned i = 0; i < seeds->len; i++) {
        size_t size;
        const uint8_t *bytes = g_bytes_get_data(((Document *)seeds->pdata[i])->input, &size);
        counters_clear(counters);
        if (body_run(&worker->body, bytes, size) && !queue_add(queue, bytes, size, error))
            return false;
    }
    return true;
}

void body_start(Body *body) {
    Worker *worker = (Worker *)body;
    Status *status = worker->status;
    g_autoptr(GError) error = NULL;
    if (status->orders.rerun)
        body_run(body, status->current, status->current_size);
    if (status->orders.run_corpus && !run_corpus(worker, &error))
        status_fail(status, error);
    counters_clear(&body->counters);
}
