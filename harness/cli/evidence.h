// What coverage, mutate and sweep share: a report with an entry for each target.
#pragma once

#include "harness/cli/scope.h"
#include "harness/evidence/coverage.h"
#include "harness/finding/saved.h"

typedef struct {
    const Options *options;
    Sides sides;
    GPtrArray *targets;
    GPtrArray *documents; // of --corpus or the recorded corpus, after evidence_read_corpus()
    json_t *report;       // {"image", "targets": [], "skipped": [{"target", "reason"}]}
    char *footnote;       // optional, under the summaries
    GPtrArray *findings;  // of SavedFinding
    Scope scope;
    GPtrArray *applying; // the targets, without those that have been skipped
} Evidence;

bool evidence_open(Evidence *evidence, const Options *options, GError **error);
bool evidence_read_corpus(Evidence *evidence, GError **error);
void evidence_clear(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

// Notes a target that does not apply. That is an error if the user named it, or none applies.
bool evidence_skip(Evidence *evidence, const Target *target, const GError *why, GError **error);

// Takes a target's entry for the report.
void evidence_add(Evidence *evidence, const Target *target, json_t *entry);

// Calls `measure` with the coverage of each target that applies, excused and still empty, and puts
// the results in the report.
typedef json_t *EvidenceMeasure(Evidence *evidence, Coverage *coverage, GError **error);
bool evidence_measure(Evidence *evidence, EvidenceMeasure *measure, GError **error);

// Prints the report as JSON; or else each target's details, and then each one's summary, which
// follows its name as `heading` follows "target".
typedef void EvidenceDetails(const Evidence *evidence, json_t *entry);
typedef void EvidenceSummary(json_t *entry);
void evidence_print(const Evidence *evidence, EvidenceDetails *details, const char *heading,
                    EvidenceSummary *summary);

// Lists a report's instructions, each after its `label` member, under their reasons. Those without
// one come last, under `unexcused`.
void evidence_print_by_reason(json_t *instructions, const char *label, const char *excused,
                              const char *unexcused);
void evidence_print_wrong_excuses(json_t *entry);

// The sum of an integer member, or of an array member's size, over the targets.
json_int_t evidence_total(const Evidence *evidence, const char *key);
json_int_t evidence_count(const json_t *object, const char *key);
