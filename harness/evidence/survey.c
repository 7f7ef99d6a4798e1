#include "harness/evidence/survey.h"

#include "harness/finding/finding.h"
#include "harness/run/describe.h"
#include "harness/schema/codec.h"
#include "harness/schema/mutate.h"

enum {
    EFFORT_OF_A_CASE = 64, // beside its words
    CASES_FROM_ONE_START = 16,
    DIAGNOSES_OF_ONE_SYMPTOM = 3,
};

typedef struct {
    Pair *pair;
    GChecksum *behaviour;
    GPtrArray *findings;
    uint8_t diagnoses[CLASS_COUNT][MAX_SYMPTOMS];
    uint64_t cases;
    char *doubt;
} Trial;

static bool deserves_diagnosis(Trial *trial) {
    bool deserves = false;
    uint8_t *diagnoses = trial->diagnoses[pair_divergence_class(trial->pair)];
    for (Symptoms left = trial->pair->symptoms; left; left &= left - 1)
        if (diagnoses[symptoms_first(left)] < DIAGNOSES_OF_ONE_SYMPTOM) {
            diagnoses[symptoms_first(left)]++;
            deserves = true;
        }
    return deserves;
}

// Returns the effort that the case took, which does not depend on the image.
static uint64_t try_case(Trial *trial, void *packed) {
    Pair *pair = trial->pair;
    size_t size = case_encode(pair->target, pair->input, packed);
    Verdict verdict = pair_run(pair);
    uint64_t effort = EFFORT_OF_A_CASE + size / 4 + pair->right->used;
    trial->cases++;
    if (verdict == VERDICT_AGREE)
        return effort;
    g_checksum_update(trial->behaviour, (const uint8_t *)&trial->cases, sizeof trial->cases);
    g_checksum_update(trial->behaviour, (const uint8_t *)pair->left->words, 4L * pair->left->used);
    if (verdict == VERDICT_INCONCLUSIVE) {
        trial->doubt = trial->doubt ? trial->doubt : describe_doubt(pair);
    } else if (deserves_diagnosis(trial)) {
        g_autofree char *doubt = NULL;
        findings_merge(trial->findings, findings_diagnose(pair, &doubt));
        trial->doubt = trial->doubt ? trial->doubt : g_steal_pointer(&doubt);
        case_decode(pair->target, FLOATS_ALL, packed, size, pair->input);
    }
    return effort;
}

static void run_cases(Trial *trial, const Survey *survey) {
    Pair *pair = trial->pair;
    const Target *target = pair->target;
    g_autofree void *packed = g_malloc(target->case_size);
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    for (unsigned i = 0; i < survey->corpus->len; i++) {
        const Document *document = survey->corpus->pdata[i];
        if (document->target != target)
            continue;
        g_ptr_array_add(starts, document->input);
        case_decode(target, pair->sides->floats, g_bytes_get_data(document->input, NULL),
                    g_bytes_get_size(document->input), pair->input);
        try_case(trial, packed);
    }
    Mutator mutator = {target, pair->sides->floats, {survey->seed}, .assets = pair->sides->assets};
    for (uint64_t spent = 0, made = 0; spent < survey->effort; made++) {
        if (made % CASES_FROM_ONE_START) {
            case_mutate(&mutator, pair->input);
        } else if (starts->len && random_one_in(&mutator.random, 2)) {
            GBytes *start = starts->pdata[random_below(&mutator.random, starts->len)];
            case_decode(target, mutator.floats, g_bytes_get_data(start, NULL),
                        g_bytes_get_size(start), pair->input);
        } else {
            case_generate(&mutator, pair->input, random_below(&mutator.random, 12));
        }
        spent += try_case(trial, packed);
    }
}

static json_t *describe_trial(const Trial *trial) {
    json_t *findings = json_array();
    const char *status = trial->doubt ? "inconclusive" : trial->findings->len ? "known" : "agree";
    for (unsigned i = 0; i < trial->findings->len; i++) {
        const Finding *finding = trial->findings->pdata[i];
        status = finding->known ? status : "diverge";
        json_array_append_new(findings, json_pack("{ss so ss* so}", "signature", finding->signature,
                                                  "summary", sf_json_text(finding->summary),
                                                  "known", finding->known, "document",
                                                  document_to_json(finding->document, true)));
    }
    return json_pack("{ss sI ss ss so ss*}", "status", status, "cases", (json_int_t)trial->cases,
                     "code", pair_code_hash(trial->pair), "behaviour",
                     g_checksum_get_string(trial->behaviour), "findings", findings, "reason",
                     trial->doubt);
}

static json_t *survey_target(const Survey *survey, const Sides *sides, const Target *target) {
    g_autoptr(GError) error = NULL;
    g_autoptr(Pair) pair = pair_open(target, sides, &error);
    if (!pair)
        return json_pack("{ss so}", "status", "n/a", "reason", sf_json_text(error->message));
    g_autoptr(GChecksum) behaviour = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GPtrArray) findings = findings_new();
    Trial trial = {pair, behaviour, findings};
    run_cases(&trial, survey);
    json_t *result = describe_trial(&trial);
    g_free(trial.doubt);
    return result;
}

json_t *survey_image(const Survey *survey, const Sides *sides) {
    json_t *results = json_object();
    for (unsigned i = 0; i < survey->targets->len; i++) {
        const Target *target = survey->targets->pdata[i];
        json_object_set_new(results, target->name, survey_target(survey, sides, target));
    }
    return results;
}
