#include "harness/campaign/answers.h"

#include "harness/schema/codec.h"

#include "harness/finding/saved.h"
#include "harness/finding/throttle.h"

// Where the stand-in runs the target, the same divergence can be shrunk.
static bool save_divergence(Throttle *throttle, Pair *recorded, const Document *document,
                            const char *directory, GError **error) {
    g_autoptr(Pair) live = pair_open(recorded->target, recorded->sides, NULL);
    bool shows = live && pair_run_document(live, document) == VERDICT_DIVERGE &&
                 !pair_port_matches_reference(live);
    g_autofree char *reason = NULL, *live_reason = NULL;
    g_autoptr(GPtrArray) findings = throttle_diagnose(throttle, &reason);
    g_autoptr(GPtrArray) shrunk = shows ? findings_diagnose(live, &live_reason) : NULL;
    return shrunk && !live_reason ? findings_save(shrunk, live, directory, error)
                                  : findings_save(findings, recorded, directory, error);
}

bool answers_check(const Sides *sides, const Target *target, const char *directory, uint64_t *count,
                   GError **error) {
    g_autoptr(Pair) pair = pair_open_recorded(target, sides, error);
    g_autoptr(GPtrArray) documents = pair ? documents_read_recorded(target, error) : NULL;
    g_autoptr(Throttle) throttle = throttle_new(pair, THROTTLE_ONCE);
    for (unsigned i = 0; documents && i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        if (!document->answer || !case_fits_floats(target, sides->floats, document->input))
            continue;
        Verdict verdict = pair_run_document(pair, document);
        *count += verdict == VERDICT_AGREE || verdict == VERDICT_DIVERGE;
        if (verdict == VERDICT_DIVERGE && throttle_admits(throttle) &&
            !save_divergence(throttle, pair, document, directory, error))
            return false;
    }
    return documents != NULL;
}
