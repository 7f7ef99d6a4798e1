// A target fills only the members and globals that it knows of. The rest is filler: the pattern, or
// zeros that the running engine would have replaced. An answer that depends on those proves
// nothing.
#pragma once

#include "harness/run/compare.h"
#include "harness/run/original.h"

typedef struct FillerCheck FillerCheck;

// Traces the same code as `original`, on the same case. NULL if Unicorn cannot run the target.
FillerCheck *filler_check_open(const Original *original);
void filler_check_close(FillerCheck *check);

// Runs the case, and then again with other values wherever that read filler. Returns the place that
// changes the answer, in words, or NULL.
char *filler_check_run(FillerCheck *check, const Comparator *comparator);
