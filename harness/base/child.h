// Child processes. None outlives its parent or leaves a core file.
#pragma once

#include <sys/types.h>

// As fork(), with nothing left in stdio's buffers. A failure ends the program.
pid_t child_fork(void);

// What child_fork() does in the child, for one that was started in another way. It gets `signal`
// when `parent` ends.
void child_bind(pid_t parent, int signal);

// Returns its wait status.
int child_wait(pid_t child);
