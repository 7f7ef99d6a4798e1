#include "harness/campaign/answers.h"

#include "harness/schema/codec.h"

#include "harness/finding/finding.h"

// Where the stand-in runs the target, the same divergence can be shrunk.
static bool save_divergence(Pair *recorded, const Document *document, const char *directory,
                            GError **error) {
    g_autoptr(Pair) live = pair_open(recorded->target, recorded->sides, NULL);
    bool shows = live && pair_run_document(live, document) == VERDICT_DIVERGE &&
                 !pair_port_matches_reference(live);
    g_autofree char *doubt = NULL;
    g_autoptr(GPtrArray) shrunk = shows ? findings_diagnose(live, &doubt) : NULL;
    if (shrunk && !doubt)
        return findings_save(shrunk, live, directory, error);
    g_autoptr(GPtrArray) findings = findings_diagnose(recorded, &doubt);
    return findings_save(findings, recorded, directory, error);
}

bool answers_check(const Sides *sides, const Target *target, const char *directory, uint64_t *count,
                   GError **error) {
    g_autoptr(Pair) pair = pair_open_recorded(target, sides, error);
    g_autoptr(GPtrArray) documents = pair ? documents_read_recorded(target, error) : NULL;
    Symptoms seen = 0;
    for (unsigned i = 0; documents && i < documents->len; i++) {
        const Document *document = documents->pdata[i];
        if (!document->answer || !case_fits_floats(target, sides->floats, document->input))
            continue;
        ++*count;
        if (pair_run_document(pair, document) != VERDICT_DIVERGE || !(pair->symptoms & ~seen))
            continue;
        seen |= pair->symptoms;
        bool hung = pair->right->outcome == OUTCOME_BUDGET;
        if (!save_divergence(pair, document, directory, error))
            return false;
        if (hung)
            pair->port->hang_milliseconds = PORT_SHORT_HANG_MILLISECONDS;
    }
    return documents != NULL;
}
