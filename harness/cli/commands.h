// The program's commands, and their command lines.
#pragma once

#include "harness/cli/options.h"

extern const Command targets_command, inspect_command, fuzz_command, run_command, replay_command,
    triage_command, matrix_command, corpus_command, coverage_command, mutate_command, sweep_command,
    declare_command;

// The whole program. `more` (NULL ends them) are commands beside these and the pack's.
ExitStatus cli_main(char **argv, const Command *const *more);

// The value of --pack, which decides what other commands and options there are; or NULL.
char *options_find_pack(char **argv);

// `argv` starts at the command's name. Prints the help and exits if asked to.
bool options_parse(const Command *command, char **argv, Options *options, GError **error);
// Claims the file of --junit or --html, if there is one. Call it even if the parse has failed.
bool options_claim_report(const Command *command, Options *options, GError **error);
void options_free(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_free)
