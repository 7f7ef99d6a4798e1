// The command line, parsed and checked. Each command is one file with one function.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/report/report_file.h"
#include "harness/run/archive.h"

#define SIDES_OPTIONS "pack image port versus accept assets cpu floats json"

// What several commands take. The others are in their commands' files.
struct Options {
    char **arguments; // after the command's name; never NULL
    char *pack;
    SidesChoice sides;
    gboolean json;
    Fuzzers fuzzers; // 0 if not given
    double seconds;  // likewise
    int jobs;        // all cores if not given
    gint64 seed;     // 0 if not given
    char *out, *html, *corpus;
    ReportFile *report; // the file of `html`, or one that the command has claimed
};

// The targets with those names, or all of them if there is none.
GPtrArray *cli_targets_named(char **names, GError **error);

static inline GPtrArray *cli_targets(const Options *options, GError **error) {
    return cli_targets_named(options->arguments, error);
}

// The directory of the pack's corpus, or NULL if there is none yet. Free it.
char *cli_recorded_corpus(void);

static inline const char *cli_pack_name(void) {
    return pack_path ? pack_path : "the built-in pack";
}

// Of a column of targets' names.
static inline int cli_name_width(void) {
    return target_name_width(14);
}

// Appends the cases of each path. One that has none is an error.
bool cli_read_cases(GPtrArray *documents, char **paths, QueueReader *read_queues, GError **error);

// Fails if nothing is there to compare the image with.
bool cli_check_port(const Sides *sides, GError **error);

// Fails for a target that the user has named, and that the port does not cover.
bool cli_check_covered(const Sides *sides, const GPtrArray *named, GError **error);

// Fails for an asset that neither the new cases of `fuzzed` (targets) nor any of
// `documents` would use. Each of the two may be NULL.
bool cli_check_assets(const Sides *sides, const GPtrArray *fuzzed, const GPtrArray *documents,
                      GError **error);
