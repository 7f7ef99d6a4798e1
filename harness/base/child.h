// Child processes. None outlives its parent or leaves a core file.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

// As fork(), with nothing left in stdio's buffers. A failure ends the program.
pid_t child_fork(void);

typedef struct {
    char **argv; // its first is looked for on PATH
    char **environment;
    int log;                // gets its standard output and error
    const int *descriptors; // that it inherits, as CHILD_FIRST_DESCRIPTOR and those after that
    unsigned descriptor_count;
    int end_signal; // it gets this when this process ends
} ChildProgram;

enum { CHILD_FIRST_DESCRIPTOR = 100 };

// Starts a program beside this process. It ignores Ctrl-C, and has no signal blocked.
bool child_start(const ChildProgram *program, pid_t *child, GError **error);

// What child_fork() does in the child, for one that was started in another way. It gets `signal`
// when `parent` ends.
void child_bind(pid_t parent, int signal);

// Returns its wait status.
int child_wait(pid_t child);

// Runs a program, which is looked for on PATH, to its end, with no standard input. What it writes
// to standard output and error goes to `output` and `errors`, or, for one that is NULL, to this
// process's own. The caller frees them, also after a failure. Fails if the program cannot be
// started (they are then NULL) or does not end with status 0.
bool child_run(char *const *argv, char **output, char **errors, GError **error);
