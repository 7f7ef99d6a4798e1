// The command that reproduces a finding.
#pragma once

#include "harness/schema/targets.h"

typedef struct {
    const char *path;                  // of the finding
    const char *image, *versus, *port; // NULL for those that it does without
    bool is_native;
    const char *accept, *assets[MAX_ASSET_KINDS]; // likewise
} Reproduction;

// A line for any POSIX shell, from any directory.
json_t *reproduction_command(const Reproduction *reproduction);
