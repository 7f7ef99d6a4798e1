#include "harness/finding/recurrence.h"

#include "harness/run/describe.h"
#include "harness/run/hang_policy.h"

enum {
    SAMPLE_CASES = 64,
    MOST_TRIALS = 200,
    SPARE_WORDS = 200 << 20, // that reducing may run, beside what the port had run
    MOST_CASES_KEPT_IN_VAIN = 1000,
};

typedef struct {
    Pair *pair;
    PortSide *side; // in processes of its own
    unsigned symptom;
    int64_t trials, words; // that are left
    // The reference's, if the port differed from that too. The case may also have a difference that
    // the two share, which would seem to be the fault again.
    const Observation *modelled;
} Recurrence;

static uint64_t words_of(const GArray *earlier) {
    uint64_t words = 0;
    for (unsigned i = 0; i < earlier->len; i++) {
        const Repeat *repeat = &g_array_index(earlier, Repeat, i);
        words += (1 + g_bytes_get_size(repeat->input) / 4) * repeat->times;
    }
    return words;
}

static bool shows_against(const Recurrence *search, const Observation *left) {
    Symptoms symptoms;
    compare(&search->pair->comparator, left, search->side->seen, &symptoms);
    return symptoms & symptom_bit(search->symptom);
}

static bool recurs(Recurrence *search, const GArray *earlier) {
    search->trials--;
    search->words -= (int64_t)words_of(earlier);
    port_side_run_after(search->side, earlier);
    if (!shows_against(search, search->pair->left) ||
        (search->modelled && !shows_against(search, search->modelled)))
        return false;
    // A process that ends unwatched does not say how. This run does.
    sf_observation_copy(search->pair->right, search->side->seen);
    return true;
}

static void append_range(GArray *to, const GArray *from, unsigned first, unsigned end,
                         uint64_t factor) {
    for (unsigned i = first; i < end; i++) {
        Repeat repeat = g_array_index(from, Repeat, i);
        repeat = (Repeat){g_bytes_ref(repeat.input), CLAMP(repeat.times * factor, 1, MAX_REPEATS)};
        g_array_append_val(to, repeat);
    }
}

static GArray *latest(const GArray *cases, unsigned count, uint64_t factor) {
    GArray *earlier = repeats_new();
    append_range(earlier, cases, cases->len - MIN(count, cases->len), cases->len, factor);
    return earlier;
}

// The experiments that have looked for the finding's cause came after its case.
static uint64_t count_before(const History *history) {
    return history->count - MIN(history->experiments + 1, history->count);
}

// A counter needs only the case itself, as often. A leak needs as much work, which a sample can
// give. Anything else needs the very cases. `cases` ends with the finding's own.
static GArray *find_earlier(Recurrence *search, GArray *cases, const History *history) {
    uint64_t work = 2 * history->word_count;
    g_autoptr(GArray) own = latest(cases, 1, count_before(history));
    g_array_remove_index(cases, cases->len - 1);
    if (words_of(own) <= MAX(work, SPARE_WORDS) && recurs(search, own))
        return g_steal_pointer(&own);
    g_autoptr(GArray) sample = latest(cases, SAMPLE_CASES, 1);
    g_autoptr(GArray) scaled = latest(cases, SAMPLE_CASES, work / MAX(words_of(sample), 1));
    if (cases->len > SAMPLE_CASES && recurs(search, scaled))
        return g_steal_pointer(&scaled);
    return recurs(search, cases) ? g_array_ref(cases) : NULL;
}

static bool may_try(const Recurrence *search) {
    return search->trials > 0 && search->words > 0;
}

// Leaves out ever smaller parts, and then the repeats.
static GArray *reduce(Recurrence *search, GArray *earlier) {
    for (unsigned size = (earlier->len + 1) / 2; size; size = size > 1 ? (size + 1) / 2 : 0)
        for (unsigned first = 0; first < earlier->len && size < earlier->len && may_try(search);) {
            GArray *fewer = repeats_new();
            append_range(fewer, earlier, 0, first, 1);
            append_range(fewer, earlier, first + size, earlier->len, 1);
            bool is_enough = recurs(search, fewer);
            g_array_unref(is_enough ? earlier : fewer);
            earlier = is_enough ? fewer : earlier;
            first += is_enough ? 0 : size;
        }
    for (unsigned i = 0; i < earlier->len && may_try(search); i++) {
        uint32_t *times = &g_array_index(earlier, Repeat, i).times, before = *times;
        *times = 1;
        if (before > 1 && !recurs(search, earlier))
            *times = before;
    }
    return earlier;
}

static void add_earlier(Finding *finding, Recurrence *search, const History *history) {
    g_autoptr(GArray) cases = history_cases(history);
    g_array_set_size(cases, cases->len - MIN(history->experiments, cases->len));
    GArray **earlier = &finding->document->earlier;
    if (!*earlier && cases->len > 1 && (*earlier = find_earlier(search, cases, history))) {
        search->words = SPARE_WORDS;
        *earlier = reduce(search, *earlier);
    }
    finding->cases_before = count_before(history);
    g_free(finding->signature);
    g_free(finding->summary);
    finding->signature = describe_signature(search->pair, finding->symptom);
    g_autofree char *summary = describe_symptom(search->pair, finding->symptom);
    finding->summary = g_strdup_printf(
        "%s, after %" G_GINT64_FORMAT " earlier cases; it passes alone, %s", summary,
        finding->cases_before,
        *earlier ? "and the cases under \"earlier\" bring it back" : "and did not come again");
    if (!*earlier && cases->len > 1)
        *earlier = latest(cases, MOST_CASES_KEPT_IN_VAIN, 1);
}

bool recurrence_explain(Finding *finding, Pair *pair) {
    const PortSide *own = pair->port;
    if (!own || !own->history || (pair->reference && finding->port_matches_reference) ||
        g_hash_table_contains(pair->recurring, finding->signature))
        return false;
    Recurrence search = {pair,
                         port_side_open(pair->target, own->port, own->peer, pair->input, NULL),
                         finding->symptom, MOST_TRIALS};
    if (finding->symptom != SYMPTOM_OUTCOME &&
        pair_port_faults(pair) & symptom_bit(finding->symptom))
        search.modelled = pair->reference->seen;
    search.side->assets = own->assets;
    search.side->set_up_milliseconds = own->set_up_milliseconds;
    search.side->hangs->is_owed = true;
    search.side->history = pages_allocate(sizeof(History));
    g_autoptr(GArray) none = repeats_new();
    bool passes_alone = !recurs(&search, none);
    if (pair->right->outcome == OUTCOME_BUDGET)
        search.side->hang_milliseconds = 5 * PORT_SHORT_HANG_MILLISECONDS; // each process is new
    if (passes_alone)
        add_earlier(finding, &search, own->history);
    else
        g_hash_table_add(pair->recurring, g_strdup(finding->signature));
    History *history = search.side->history;
    port_side_close(search.side);
    pages_free(history, sizeof(History));
    return passes_alone;
}
