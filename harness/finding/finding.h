// From a diverging case to findings: one for each cause, minimal, with a signature.
#pragma once

#include "harness/run/pair.h"
#include "harness/schema/document.h"

typedef struct {
    Document *document; // the minimal case
    char *signature;    // as "append/list.count"
    char *summary;      // the first difference, in words
    unsigned symptom;
    bool port_matches_reference;
    char *known;          // the cause, if a known finding explains it for this image and port
    bool emulator;        // Unicorn and the host CPU disagree on it, so it is not the port's
    int64_t cases_before; // that the port had run, if the case passes alone; or else -1
} Finding;

#define EMULATOR_SUFFIX "/emulator"

void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
GPtrArray *findings_new(void);

// Each takes what it is given. Of two findings with one signature, the smaller stays.
void findings_add(GPtrArray *findings, Finding *finding);
void findings_merge(GPtrArray *findings, GPtrArray *more);

// The pair's last run diverged. Shrinks its case once for each fault that it shows. Returns at
// least one finding, or else sets `reason` to why the case is inconclusive after all. It takes
// some milliseconds, and overwrites the pair's case and observations.
GPtrArray *findings_diagnose(Pair *pair, char **reason);

// Likewise, for only those of its symptoms that are in `concerns`. There must be some.
GPtrArray *findings_diagnose_among(Pair *pair, Symptoms concerns, char **reason);

// Runs the finding's case again. If the port did as the reference does, that stands in for it, so
// that a port never runs where nobody would see it die.
void finding_rerun(const Finding *finding, Pair *pair);
