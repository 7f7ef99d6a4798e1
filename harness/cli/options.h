// The command line, parsed and checked. Each command is one file with one function.
#pragma once

#include "harness/report/report_file.h"
#include "harness/run/pair.h"

#include <jansson.h>

typedef enum { EXIT_AGREE, EXIT_DIVERGE, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE } ExitStatus;

typedef enum { FUZZER_LIBFUZZER = 1, FUZZER_AFL = 2, FUZZER_BOTH = 3 } Fuzzers;

typedef struct {
    char **arguments; // after the command's name; never NULL
    char *image, *versus, *port, *map, *qvm;
    Cpu cpu;
    FloatMode floats;
    gboolean json;
    Fuzzers fuzzers; // 0 if not given
    double seconds;  // likewise
    int jobs;        // all cores if not given
    gint64 seed;     // 0 if not given
    gboolean first, no_corpus;
    char *out, *junit, *html, *name, *corpus, *target;
    char *callers, *refs, *call, **call_arguments, **words, **returns; // of `qvm`
    gboolean shallow;
    char **vary;        // NULL if not given
    ReportFile *report; // for `junit` or `html`
} Options;

// Prints "slicefuzz: MESSAGE" to standard error.
ExitStatus cli_fail(const GError *error);
ExitStatus cli_fail_with(const char *format, ...) G_GNUC_PRINTF(1, 2);

void cli_print_json(const json_t *value);

// The targets with those names, or all of them if there is none.
GPtrArray *cli_targets_named(char **names, GError **error);

static inline GPtrArray *cli_targets(const Options *options, GError **error) {
    return cli_targets_named(options->arguments, error);
}

// Appends the cases of each path. One that has none is an error.
bool cli_read_cases(GPtrArray *documents, char **paths, QueueReader *read_queues, GError **error);

// Opens what the options name. Without --image it takes the user's 4.3.2 server, or else Debian's,
// and `sides->engine` stays NULL if `need_image` is false. A user's port is isolated if `isolate`.
bool cli_open_sides(const Options *options, bool need_image, bool isolate, Sides *sides,
                    GError **error);
void cli_close_sides(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, cli_close_sides)

// Fails for a target that the user has named, and that the port does not cover.
bool cli_check_covered(const Sides *sides, const GPtrArray *named, GError **error);

// Fails for a --map or --qvm that neither the new cases of `fuzzed` (targets) nor any of
// `documents` would use. Each of the two may be NULL.
bool cli_check_assets(const Sides *sides, const GPtrArray *fuzzed, const GPtrArray *documents,
                      GError **error);

// Says which image and port run.
void cli_print_sides(FILE *out, const Sides *sides);

ExitStatus command_targets(const Options *options);
ExitStatus command_inspect(const Options *options);
ExitStatus command_fuzz(const Options *options);
ExitStatus command_run(const Options *options);
ExitStatus command_replay(const Options *options);
ExitStatus command_triage(const Options *options);
ExitStatus command_corpus(const Options *options);
ExitStatus command_coverage(const Options *options);
ExitStatus command_mutate(const Options *options);
ExitStatus command_sweep(const Options *options);
ExitStatus command_matrix(const Options *options);
ExitStatus command_qvm(const Options *options);
ExitStatus command_bench(const Options *options);
