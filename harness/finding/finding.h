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

// A stored finding has only its signature to say so.
static inline bool signature_is_emulators(const char *signature) {
    return g_str_has_suffix(signature, EMULATOR_SUFFIX);
}

void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)
GPtrArray *findings_new(void);

// Each takes what it is given. Of two findings with one signature, the smaller stays.
void findings_add(GPtrArray *findings, Finding *finding);
void findings_merge(GPtrArray *findings, GPtrArray *more);

// The pair's last run diverged. Shrinks its case once for each concern that differs. Returns at
// least one finding, or else sets `doubt` to why the case is inconclusive after all. It takes about
// a millisecond, and overwrites the pair's case and observations.
GPtrArray *findings_diagnose(Pair *pair, char **doubt);

// Runs the finding's case again. If the port did as the reference does, that stands in for it, so
// that a port never runs where nobody would see it die.
void finding_rerun(const Finding *finding, Pair *pair);

// The finding as a case file. Its "finding" member has the signature, summary, known (a cause or
// false), both observations, the original's instruction from a traced run, the image's path and
// hash, and the command that reproduces it from `path`.
json_t *finding_to_json(const Finding *finding, Pair *pair, const char *path);

// Writes that, atomically, under a name made from the signature, unless `directory` has it already.
// Paths in `taken` (optional) are those of another run, and are passed by with a number. Returns
// the path.
char *finding_save(const Finding *finding, Pair *pair, const char *directory, GHashTable *taken,
                   GError **error);

bool findings_save(const GPtrArray *findings, Pair *pair, const char *directory, GError **error);

// Prints a saved finding: in a few lines (one, if it is known), or in full.
void finding_print(FILE *out, const json_t *saved, const char *path, bool in_full);
