// The command that reproduces a finding.
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef struct {
    const char *path;                              // of the finding
    const char *image, *versus, *port, *map, *qvm; // NULL for those that it does without
    bool is_native;
} Reproduction;

// A line for any POSIX shell, from any directory.
json_t *reproduction_command(const Reproduction *reproduction);
