#pragma once

#include "harness/schema/targets.h"

// Makes `pack` the header or directory at `path`, or the built-in one if that is NULL.
bool pack_load(const char *path, GError **error);

// Whichever pack is loaded.
const Pack *pack_built_in(GError **error);
