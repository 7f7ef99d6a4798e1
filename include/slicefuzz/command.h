// A command of the program. A pack may bring its own.
#pragma once

#include "slicefuzz/json.h"
#include "slicefuzz/target.h"

typedef enum { EXIT_AGREE, EXIT_DIVERGE, EXIT_BAD_INPUT, EXIT_INCONCLUSIVE } ExitStatus;

typedef struct Options Options;

typedef struct {
    const char *name, *arguments, *summary, *example;
    const char *shared_options; // their names, separated by spaces; "assets" is the pack's kinds
    ExitStatus (*run)(const Options *options);
    const GOptionEntry *own_options; // optional
    // Optional. Claims the files that it will write. It runs even if the command line is bad, so
    // that an earlier run's cannot be taken for this one's.
    bool (*claim_outputs)(Options *options, GError **error);
} Command;

char **sf_options_arguments(const Options *options); // after the command's name; never NULL
const char *sf_options_image(const Options *options);
bool sf_options_want_json(const Options *options);

// Prints "slicefuzz: MESSAGE" to standard error.
ExitStatus sf_cli_fail(const GError *error);
ExitStatus sf_cli_fail_with(const char *format, ...) G_GNUC_PRINTF(1, 2);
void sf_cli_print_json(const json_t *value);
