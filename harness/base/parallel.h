// Work on all cores. Each task has a process of its own, so one that crashes stops no other.
#pragma once

#include <jansson.h>
#include <stddef.h>

typedef struct {
    size_t count;
    int jobs;
    json_t *(*run)(size_t index, void *context); // in the child: open pairs here, not before
    void *context;
    const char *label; // for progress on standard error, or NULL
} Tasks;

// The tasks' results in order, with null for one that gave none.
json_t *parallel_run(Tasks tasks);
