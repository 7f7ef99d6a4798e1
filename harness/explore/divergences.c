#include "harness/explore/divergences.h"

#include "harness/explore/store.h"
#include "harness/finding/finding.h"

#include <unistd.h>

enum {
    KIND_BITS = 12,
    MAX_KINDS = (1 << KIND_BITS) / 2,
    DIAGNOSIS_PERCENT = 15,
};

// The cases that look alike before a diagnosis. They may still have several causes.
typedef struct {
    Symptoms symptoms;
    unsigned class;
    bool used;
    uint64_t count, due;
} Kind;

struct Divergences {
    Pair *pair;
    Status *status;
    Kind kinds[1 << KIND_BITS], overflow[CLASS_COUNT];
    unsigned kind_count;
    Kind *last;
    Symptoms diagnosed[CLASS_COUNT];
    GHashTable *saved;
    bool has_unknown, has_known;
    int64_t start, spent; // microseconds
};

static void shorten_hangs(Divergences *divergences) {
    if (divergences->status->hung && divergences->pair->port)
        divergences->pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
}

Divergences *divergences_new(Pair *pair, Status *status) {
    Divergences *divergences = g_new0(Divergences, 1);
    divergences->pair = pair;
    divergences->status = status;
    divergences->saved = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    divergences->start = g_get_monotonic_time();
    shorten_hangs(divergences);
    return divergences;
}

static Kind *find_kind(Divergences *divergences, Symptoms symptoms, unsigned class) {
    uint64_t hash = ((uint64_t)symptoms + 3 * (uint64_t)(symptoms >> 64)) * 0x9e3779b97f4a7c15;
    for (size_t i = hash >> (64 - KIND_BITS);; i++) {
        Kind *kind = &divergences->kinds[i % G_N_ELEMENTS(divergences->kinds)];
        if (kind->used && (kind->symptoms != symptoms || kind->class != class))
            continue;
        if (!kind->used && divergences->kind_count == MAX_KINDS)
            kind = &divergences->overflow[class];
        else
            divergences->kind_count += !kind->used;
        kind->symptoms = symptoms;
        kind->class = class;
        kind->used = true;
        return kind;
    }
}

static bool has_time(const Divergences *divergences) {
    int64_t elapsed = g_get_monotonic_time() - divergences->start;
    return divergences->spent * 100 <= elapsed * DIAGNOSIS_PERCENT;
}

bool divergences_count(Divergences *divergences) {
    Symptoms symptoms = divergences->pair->symptoms;
    // The reference need not run for what is already on record as the port's fault.
    const Kind *ports_own = find_kind(divergences, symptoms, CLASS_PORTS_OWN);
    bool is_recorded = divergences->has_unknown && ports_own->count + 1 < ports_own->due;
    unsigned class = is_recorded ? CLASS_PORTS_OWN : pair_divergence_class(divergences->pair);
    Kind *kind = divergences->last = find_kind(divergences, symptoms, class);
    divergences->status->divergences++;
    kind->count++;
    if (symptoms & ~divergences->diagnosed[class])
        return true;
    // While the verdict is still open, no new kind may wait for a time that might never come.
    // Known differences mix in countless ways, though, and the port has no part in those.
    if (!kind->due && !divergences->has_unknown &&
        (class == CLASS_PORTS_OWN || !divergences->has_known))
        return true;
    return kind->count >= kind->due && has_time(divergences);
}

static void save(Divergences *divergences, const Finding *finding) {
    Status *status = divergences->status;
    g_autofree char *directory =
        g_build_filename(status->orders.directory, CAMPAIGN_FINDINGS, NULL);
    g_autofree char *path = finding_save(finding, divergences->pair, directory, NULL, NULL);
    if (!path) {
        g_autofree char *reserve = g_build_filename(status->orders.directory, STORE_RESERVE, NULL);
        g_autoptr(GError) error = NULL;
        unlink(reserve);
        path = finding_save(finding, divergences->pair, directory, NULL, &error);
        g_prefix_error(&error, "cannot save the finding %s: ", finding->signature);
        if (!path)
            status_fail(status, error);
    }
    status->saves++;
}

void divergences_diagnose(Divergences *divergences) {
    int64_t start = g_get_monotonic_time();
    Pair *pair = divergences->pair;
    bool hung = pair->port && pair->right->outcome == OUTCOME_BUDGET;
    Kind *kind = divergences->last;
    kind->due = kind->count + 1 + kind->count / 2;
    divergences->diagnosed[kind->class] |= kind->symptoms;
    g_autofree char *doubt = NULL;
    g_autoptr(GPtrArray) findings = findings_diagnose(pair, &doubt);
    if (doubt)
        status_add_doubt(divergences->status, doubt);
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        divergences->has_unknown |= !finding->known && !finding->emulator;
        divergences->has_known |= finding->known != NULL;
        char *key = g_strdup_printf("%s %d %d", finding->signature, finding->known != NULL,
                                    finding->emulator);
        if (g_hash_table_add(divergences->saved, key))
            save(divergences, finding);
    }
    divergences->status->hung |= hung;
    shorten_hangs(divergences);
    divergences->spent += g_get_monotonic_time() - start;
}
