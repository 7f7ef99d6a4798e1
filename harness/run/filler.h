// A target fills only the members and globals that it knows of. The rest is filler: the pattern, or
// zeros that the running engine would have replaced. An answer that depends on those proves
// nothing.
#pragma once

#include "harness/run/compare.h"
#include "harness/run/original.h"

typedef struct FillerCheck FillerCheck;

// For a target that keeps no records, and says itself what is filler. The tracer sees every run
// too, and its context is that of the others.
typedef struct {
    Tracer tracer;
    bool (*is_filler)(void *context, uint64_t address);
    void (*note_read)(void *context, uint64_t address); // each one that filler_check_find() numbers
} FillerRules;

// Traces the same code as `original`, on the same case. NULL if Unicorn cannot run the target.
// `rules` is optional.
FillerCheck *filler_check_open(const Original *original, const FillerRules *rules);
Original *filler_check_original(const FillerCheck *check);
void filler_check_close(FillerCheck *check);

// Runs the case, and notes its answer and each instruction's first read of filler.
void filler_check_begin(FillerCheck *check);
// After that: whether another run gives another answer.
bool filler_check_differs(FillerCheck *check, const Comparator *comparator);
// After that: the number of a read whose filler changes the answer, or -1.
int filler_check_find(FillerCheck *check, const Comparator *comparator);

// Runs the case, and then again with other values wherever that read filler. Returns the place that
// changes the answer, in words, or NULL.
char *filler_check_run(FillerCheck *check, const Comparator *comparator);
