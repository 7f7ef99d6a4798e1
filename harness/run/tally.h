// Counts the cases that were not compared in full: those that a section of the accept file excused,
// and those that the port declined. It holds no pointer, and several processes may add to it.
#pragma once

#include "harness/run/accept.h"

enum { TALLY_MAX_REASONS = 64, TALLY_REASON_BYTES = 160 };

typedef struct {
    _Atomic uint64_t hash, count; // 0 while it is free
    unsigned target;
    char text[TALLY_REASON_BYTES];
} DeclineReason;

typedef struct {
    _Atomic uint64_t declined, outside_limits;
    _Atomic bool has_compared;
} TargetTally;

typedef struct {
    _Atomic uint64_t excused[ACCEPT_MAX_SECTIONS];
    TargetTally targets[MAX_TARGETS];
    DeclineReason reasons[TALLY_MAX_REASONS]; // the first that came
} Tally;

void tally_add_excused(Tally *tally, const AcceptRules *rules, uint64_t marks);
void tally_add_declined(Tally *tally, unsigned target, const char *reason);
void tally_merge(Tally *tally, const Tally *more);

// Whether the target had cases, and each was declined or outside the limits.
bool tally_has_skipped_all(const Tally *tally, const Target *target);

// `accept` may be NULL. Both give nothing if there is nothing to say.
void tally_print(FILE *out, const Tally *tally, const Accept *accept);
void tally_add_to_json(json_t *report, const Tally *tally, const Accept *accept);

// For a summary's last line: "; 3 sections accepted; 5 cases declined".
void tally_summarize(GString *text, const Tally *tally, const Accept *accept);
