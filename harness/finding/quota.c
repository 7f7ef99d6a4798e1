#include "harness/finding/quota.h"

#include "harness/finding/saved.h"
#include "harness/run/describe.h"
#include "harness/run/experiment.h"
#include "harness/schema/codec.h"
#include "harness/schema/scale.h"

// Once a kind has had its effort, a case is shrunk only when its count has grown by this factor.
enum { EFFORT_FOR_A_KIND = 4000000, THINNING = 8 };

// The cases in which one concern looks alike before a diagnosis.
typedef struct {
    Symptoms concern;
    uint64_t count, due;
    int64_t effort;
    bool is_fault; // its last diagnosis said so
} Kind;

struct Quota {
    GHashTable *kinds; // by their looks
};

Quota *quota_new(void) {
    Quota *quota = g_new(Quota, 1);
    quota->kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return quota;
}

void quota_free(Quota *quota) {
    g_hash_table_unref(quota->kinds);
    g_free(quota);
}

// What a case shows before a diagnosis.
typedef struct {
    Symptoms symptoms, port_faults;
    Symptoms from_scale; // those of a large case that may need its scale
    unsigned class;
} Looks;

static Kind *kind_of(Quota *quota, const Looks *looks, Symptoms concern, const char *outcome) {
    const Symptoms sets[] = {looks->symptoms, looks->port_faults, looks->from_scale};
    g_autoptr(GString) key = g_string_new(outcome);
    g_string_append_printf(key, " %u", looks->class);
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        g_string_append_printf(key, " %lx:%lx", (uint64_t)((sets[i] & concern) >> 64),
                               (uint64_t)(sets[i] & concern));
    Kind *kind = g_hash_table_lookup(quota->kinds, key->str);
    if (!kind)
        g_hash_table_insert(quota->kinds, g_strdup(key->str),
                            kind = g_memdup2(&(Kind){concern}, sizeof(Kind)));
    return kind;
}

// A limit of the port can look just like a fault that small cases show, until the scale is gone.
// The last run is left as it was, since a port that keeps state might not do the same again.
static Symptoms faults_without_scale(Pair *pair, Symptoms port_faults) {
    g_autoptr(GBytes) large = case_pack(pair->target, pair->input);
    g_autofree Observation *modelled = observation_duplicate(pair->reference->seen);
    g_autofree Observation *right = observation_duplicate(pair->right);
    Experiment experiment = {pair, .ports = {pair->reference, pair->port}, pair->reference};
    const Observation *seen[2];
    Symptoms shown = 0;
    case_clear_scale(pair->target, pair->input);
    if (experiment_run(&experiment, ROUND_TO_NEAREST, seen))
        compare(&pair->comparator, seen[0], seen[1], &shown);
    case_unpack(pair->target, large, pair->input);
    sf_observation_copy(pair->reference->seen, modelled);
    sf_observation_copy(pair->right, right);
    return port_faults & shown;
}

static Looks looks_of(Pair *pair) {
    Looks looks = {pair->symptoms, pair_port_faults(pair), .class = pair_divergence_class(pair)};
    if (!case_is_large(pair->target, pair->input))
        return looks;
    looks.from_scale = looks.symptoms;
    if (looks.port_faults && !(looks.port_faults & symptom_bit(SYMPTOM_OUTCOME)))
        looks.from_scale &= ~faults_without_scale(pair, looks.port_faults);
    return looks;
}

static bool has_fault(const GPtrArray *findings, Symptoms concern) {
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (!finding->known && !finding->emulator && symptom_bit(finding->symptom) & concern)
            return true;
    }
    return false;
}

static bool is_due(const Kind *kind) {
    return !kind->is_fault || kind->effort < EFFORT_FOR_A_KIND || kind->count >= kind->due;
}

GPtrArray *quota_diagnose(Quota *quota, Pair *pair, char **reason) {
    Looks looks = looks_of(pair);
    g_autofree char *outcome = pair->symptoms & symptom_bit(SYMPTOM_OUTCOME)
                                   ? describe_signature(pair, SYMPTOM_OUTCOME)
                                   : NULL;
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    Symptoms concerns = 0;
    for (Symptoms left = looks.symptoms, concern; left; left &= ~concern) {
        concern = pair->comparator.symptoms[symptoms_first(left)].concern;
        Kind *kind = kind_of(quota, &looks, concern, outcome);
        kind->count++;
        // A finding has been told from the others already.
        if (!is_due(kind) && !document_signature(pair->document))
            continue;
        g_ptr_array_add(due, kind);
        concerns |= concern;
    }
    if (!concerns)
        return NULL;
    int64_t start = pair->effort;
    GPtrArray *findings = findings_diagnose_among(pair, concerns, reason);
    for (unsigned i = 0; i < due->len; i++) {
        Kind *kind = due->pdata[i];
        kind->effort += (pair->effort - start) / due->len;
        kind->due = kind->count * THINNING;
        kind->is_fault = has_fault(findings, kind->concern);
    }
    return findings;
}
