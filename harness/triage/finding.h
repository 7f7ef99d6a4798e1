// From a diverging case to findings: one for each cause, minimal, with a signature.
#pragma once

#include "harness/case/document.h"
#include "harness/verdict/pair.h"

typedef struct {
    Document *document; // the minimal case
    char *signature;    // as "leaf-metadata/link.area2"
    char *summary;      // the first difference, in words
    unsigned symptom;
    bool port_matches_reference;
    char *known;   // the cause, if crashes/known/ explains it for this image and port
    bool emulator; // Unicorn and the host CPU disagree on it, so it is not the port's
} Finding;

void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
GPtrArray *findings_new(void);

// Each takes what it is given. Of two findings with one signature, the smaller stays.
void findings_add(GPtrArray *findings, Finding *finding);
void findings_merge(GPtrArray *findings, GPtrArray *more);

// The pair's last run diverged. Shrinks its case once for each concern that differs, and returns at
// least one finding. It takes about a millisecond, and overwrites the pair's case and observations.
GPtrArray *findings_diagnose(Pair *pair);

// The finding as a case file. Its "finding" member has the signature, summary, known (a cause or
// false), both observations, the original's instruction from a traced run, the image's path and
// hash, and the command that reproduces it from `path`.
json_t *finding_to_json(const Finding *finding, Pair *pair, const char *path);

// Writes that, atomically, under a name made from the signature, unless `directory` has it already.
// Returns the path.
char *finding_save(const Finding *finding, Pair *pair, const char *directory, GError **error);

// Prints a saved finding: in a few lines (one, if it is known), or in full.
void finding_print(FILE *out, const json_t *saved, const char *path, bool in_full);

// The pair's last run as a finding, with nothing shrunk.
Finding *finding_of_last_run(Pair *pair, unsigned symptom);
