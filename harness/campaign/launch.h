// A worker's processes: libFuzzer's one, or afl-fuzz with those that it starts.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/explore/status.h"

typedef struct {
    Status *status;
    Fuzzers fuzzer;
    GPid pid;   // 0 once it has ended
    int log;    // all that it prints; in memory
    char *work; // AFL++'s directory
} Launch;

// The error says what is missing.
bool launch_has_afl(GError **error);

// Starts `launch->fuzzer` on the orders in `launch->status`. The worker dies with this process.
bool launch_start(Launch *launch, GError **error);

// Whether it has ended, of itself or after launch_end(). Keeps its log short, so call it often.
bool launch_has_ended(Launch *launch);

// Asks afl-fuzz to end, or kills it if `at_once`. A libFuzzer worker is always killed.
void launch_end(const Launch *launch, bool at_once);

// After its end: the last lines of the log, and how many edges AFL++ saw vary for one case.
char *launch_last_words(const Launch *launch);
unsigned launch_unstable_edges(const Launch *launch);

void launch_clear(Launch *launch);
