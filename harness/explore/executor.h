// Runs the loop's cases on a pair, and decides which get more than the comparison: a look at their
// coverage, the target's audit, or a diagnosis.
#pragma once

#include "emu/machine/counting.h"
#include "harness/explore/counters.h"
#include "harness/finding/throttle.h"

// What a case's coverage is to a fuzzer. Weighing it costs libFuzzer more than the case did, so
// most cases show none at all. A part would not do: a fuzzer never keeps a case whose coverage
// differs when it runs again.
typedef enum {
    FEEDBACK_NEW,      // no earlier case had it
    FEEDBACK_SAMPLED,  // nothing new here, but the fuzzer may see more in it
    FEEDBACK_SKIPPED,  // nothing new, and not in the sample; or a large case
    FEEDBACK_UNUSABLE, // a crash, a hang or inconclusive: its mutations would be slow or the same
} Feedback;

typedef struct {
    Pair *pair;
    Throttle *throttle;
    Counters counters;  // each case adds to them; the caller clears them
    const Edges *edges; // the original's part of those
    Counting *counting; // of those, on the host CPU
    Original *emulated; // checks the accesses of a declared target there

    // Of the last case.
    Verdict verdict;
    Feedback feedback;
    bool needs_diagnosis;
    bool emulation_is_inconclusive;

    Symptoms faults; // findings on record have these from logic
    Symptoms known;  // and known ones these
    ThrottleMode mode;
    uint8_t *seen_counters, *kept_counters;
    uint64_t samples_in_vain, until_sample;
    unsigned full_hang_milliseconds; // not 0 while the port has less
} Executor;

void executor_init(Executor *executor, Pair *pair, ThrottleMode mode);
void executor_clear(Executor *executor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Executor, executor_clear)

// Runs the pair's case. `may_skip` allows FEEDBACK_SKIPPED.
Verdict executor_run(Executor *executor, bool may_skip);

// Why the last case was inconclusive. This may be slow.
char *executor_explain(Executor *executor);

// If the last case needs it; as findings_diagnose(). Once the findings have been saved, which runs
// them too, the case can have its counters back.
GPtrArray *executor_diagnose(Executor *executor, char **reason);
void executor_restore_counters(const Executor *executor);
