// The table of commands, and the options that each takes.
#pragma once

#include "harness/cli/options.h"

typedef struct {
    const char *name, *arguments, *summary;
    const char *options; // their names, separated by spaces
    const char *example;
    ExitStatus (*run)(const Options *options);
} Command;

extern const Command commands[]; // a NULL name ends them

// `argv` starts at the command's name. Prints the help and exits if asked to.
bool options_parse(const Command *command, char **argv, Options *options, GError **error);
// Claims the file of --junit or --html, if there is one. Call it even if the parse has failed.
bool options_claim_report(const Command *command, Options *options, GError **error);
void options_free(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_free)
