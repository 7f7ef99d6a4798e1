// The files under a directory.
#pragma once

#include "slicefuzz/error.h"

enum { WALK_MAX_DEPTH = 64 };

// Their paths in name order. It follows links, and enters each directory once. A directory for
// which `is_unit` (optional) holds is listed as a file is. Hidden directories are left out, with a
// note on standard error.
GPtrArray *walk_directory(const char *directory, bool (*is_unit)(const char *directory),
                          GError **error);
