#include "slicefuzz/programs.h"

// afl-fuzz looks for these in the worker's own file: it has coverage, and takes many cases.
__attribute__((used, retain)) static const char instrumented[] = "__AFL_SHM_ID";
__attribute__((used, retain)) static const char persistent[] = "##SIG_AFL_PERSISTENT##";

int main(void) {
    return sf_program_afl_worker();
}
