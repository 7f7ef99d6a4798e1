// Running the built program as a user would, on images and ports with planted faults.
#pragma once

#include "harness/schema/document.h"
#include "slicefuzz/code.h"
#include "tests/support/support.h"

#define PROGRAM BUILD_DIR "/bin/slicefuzz"
#define FAULTY_PORT(name) BUILD_DIR "/tests/libport_" name ".so" // see tests/ports.cmake

// It lasts until the next run.
typedef struct {
    int status;
    char *out, *err;
    json_t *json; // standard output, if that is JSON
} Run;

const Run *run_command(const char *const *argv);

// Runs slicefuzz in a scratch directory, and asserts its exit status.
#define SLICEFUZZ(status, ...)                                                                     \
    expect_status(status, run_command((const char *[]){PROGRAM, __VA_ARGS__, NULL}))
const Run *expect_status(int status, const Run *run);

// Likewise on a machine that has only Debian's image.
#define WITH_STAND_IN(status, ...)                                                                 \
    expect_status(status, run_command((const char *[]){"env", "XDG_CACHE_HOME=/nonexistent",       \
                                                       PROGRAM, __VA_ARGS__, NULL}))

// Runs a script with `sh -e`, in which $0 is slicefuzz, and asserts its exit status.
#define SHELL(status, script, ...)                                                                 \
    expect_status(status,                                                                          \
                  run_command((const char *[]){"sh", "-ec", script, PROGRAM, __VA_ARGS__, NULL}))

// How far a campaign gets in a moment depends on the machine, so it goes on until it is there.
#define UNTIL(condition, step)                                                                     \
    for (int rounds = 0; (step), !(condition); rounds++)                                           \
    assert_in_range(rounds, 0, 100)

const char *last_line(const Run *run);
json_int_t run_integer(const Run *run, const char *key);

// A member of the first of the run's "findings".
const char *first_finding(const Run *run, const char *key);

// A new file in a scratch directory. The path lasts as long as the program.
const char *scratch_file(const char *name, const char *text);

// Picks the instruction to change: the `nth` (from 0) of a function whose text matches a pattern.
typedef struct {
    const char *function;
    const char *pattern; // a regular expression over sf_code_format()'s text
    unsigned nth;
    int byte;     // which of its bytes; negative counts from its end
    uint8_t flip; // the bits to flip there
} Fault;

// Writes a copy of the image with one byte changed. `address` gets the instruction's, if not NULL.
const char *plant_fault(const char *image, Fault fault, uint64_t *address);
