// Which of the targets that were asked for ran, and on what. Exit status 0 depends on it.
#pragma once

#include "harness/cli/options.h"

typedef struct {
    const Sides *sides;
    // A target that cannot run leaves the result incomplete. That is not so for a bare command on
    // whatever image is at hand.
    bool is_strict;
    GHashTable *asked, *ran, *missing; // sets of targets
    size_t image_count;                // if there are many, and no binary in `sides`
} Scope;

Scope scope_new(const Options *options, const Sides *sides);
Scope scope_new_strict(const Sides *sides);
void scope_clear(Scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scope, scope_clear)

// A target may be added more than once, and then be both.
void scope_add(Scope *scope, const Target *target, bool ran);
void scope_add_absent(Scope *scope, const Target *target); // it cannot run

// Turns agreement into EXIT_INCONCLUSIVE if a target is missing, or none of its cases was compared,
// or a member of an archive is damaged.
ExitStatus scope_status(const Scope *scope, ExitStatus status);

// A line for each section of the accept file, and for each reason why the port declined a case.
void scope_print_exceptions(const Scope *scope);

// "8 of 11 targets ran on server (ELF64)", and which are missing.
char *scope_describe(const Scope *scope);
void scope_add_to_json(const Scope *scope, json_t *report);
