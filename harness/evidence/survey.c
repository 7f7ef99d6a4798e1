#include "harness/evidence/survey.h"

#include "harness/explore/executor.h"
#include "harness/explore/loop.h"
#include "harness/run/archive.h"
#include "harness/schema/scale.h"

enum {
    EFFORT_OF_A_CASE = 64, // beside its words
    CASES_FROM_ONE_START = 16,
};

typedef struct {
    Generator generator;
    Executor executor;
    GChecksum *behaviour;
    GPtrArray *findings;
    uint64_t cases;
    int64_t effort_left; // a case's effort does not depend on the image
    char *reason;        // why the first inconclusive case was so
} TargetSurvey;

static void target_survey_clear(TargetSurvey *run) {
    g_checksum_free(run->behaviour);
    g_ptr_array_unref(run->findings);
    g_free(run->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetSurvey, target_survey_clear)

static void note_difference(TargetSurvey *run) {
    Executor *executor = &run->executor;
    const Observation *seen = executor->pair->left;
    g_checksum_update(run->behaviour, (const uint8_t *)&run->cases, sizeof run->cases);
    g_checksum_update(run->behaviour, (const uint8_t *)seen->words, 4L * seen->used);
    g_autofree char *reason = NULL;
    if (executor->needs_diagnosis)
        findings_merge(run->findings, executor_diagnose(executor, &reason));
    else if (executor->verdict == VERDICT_INCONCLUSIVE && !run->reason)
        reason = executor_explain(executor);
    else
        return;
    run->generator.decoded = false;
    if (!run->reason)
        run->reason = g_steal_pointer(&reason);
}

static bool run_case(void *context) {
    TargetSurvey *run = context;
    counters_clear(&run->executor.counters);
    Verdict verdict = executor_run(&run->executor, true);
    run->effort_left -= EFFORT_OF_A_CASE + run->executor.pair->target->effort +
                        *run->generator.size / 4 + run->executor.pair->right->used;
    run->cases++;
    if (verdict != VERDICT_AGREE && verdict != VERDICT_SKIPPED)
        note_difference(run);
    return run->effort_left > 0;
}

static void run_cases(TargetSurvey *run, const Survey *survey, Pair *pair, uint64_t effort) {
    const Sides *sides = pair->sides;
    generator_init(&run->generator,
                   (Mutator){pair->target, sides->floats, {survey->seed}, .assets = sides->assets},
                   pair->input);
    generator_keep_limits(&run->generator, pair);
    executor_init(&run->executor, pair, THROTTLE_THRICE);
    g_autoptr(GArray) corpus = seeds_of(survey->corpus, pair->target);
    const Seed *seeds = (const Seed *)corpus->data;
    for (unsigned i = 0; i < corpus->len; i++) {
        generator_load(&run->generator, seeds[i].bytes, seeds[i].size);
        if (!case_is_large(pair->target, pair->input))
            run_case(run);
    }
    run->effort_left = (int64_t)effort;
    explore(&run->generator, &(Exploration){seeds, corpus->len, CASES_FROM_ONE_START,
                                            .seed_weight = 1, .run = run_case, .context = run});
    generator_clear(&run->generator);
    executor_clear(&run->executor);
}

static json_t *describe_results(const TargetSurvey *run, Pair *pair) {
    json_t *findings = json_array();
    const char *status = run->reason ? "inconclusive" : run->findings->len ? "known" : "agree";
    for (unsigned i = 0; i < run->findings->len; i++) {
        const Finding *finding = run->findings->pdata[i];
        status = finding->known ? status : "diverge";
        json_array_append_new(findings, json_pack("{ss so ss* so}", "signature", finding->signature,
                                                  "summary", sf_json_text(finding->summary),
                                                  "known", finding->known, "document",
                                                  document_to_json(finding->document, true)));
    }
    return json_pack("{ss sI ss ss so ss*}", "status", status, "cases", (json_int_t)run->cases,
                     "code", pair_code_hash(pair), "behaviour",
                     g_checksum_get_string(run->behaviour), "findings", findings, "reason",
                     run->reason);
}

static json_t *survey_target(const Survey *survey, const Sides *sides, const Target *target) {
    g_autoptr(Pair) pair = NULL;
    g_auto(TargetSurvey)
        run = {.behaviour = g_checksum_new(G_CHECKSUM_SHA256), .findings = findings_new()};
    unsigned members = sides_member_count(sides, target), done = 0;
    do {
        g_autoptr(GError) error = NULL;
        g_clear_pointer(&pair, pair_close);
        if (!(pair = pair_open(target, sides_member(sides, done), &error)))
            return json_pack("{ss so}", "status", "n/a", "reason", sf_json_text(error->message));
        run_cases(&run, survey, pair, survey->effort / members);
    } while (++done < members);
    return describe_results(&run, pair);
}

json_t *survey_image(const Survey *survey, const Sides *sides) {
    json_t *results = json_object();
    for (unsigned i = 0; i < survey->targets->len; i++) {
        const Target *target = survey->targets->pdata[i];
        json_object_set_new(results, target->name, survey_target(survey, sides, target));
    }
    return results;
}
