// What is built from a pack, under the user's cache directory. Any of it may be deleted.
#pragma once

#include "slicefuzz/error.h"
#include "slicefuzz/json.h"

// The path of the entry for these texts and this build of slicefuzz. Its directory exists.
char *cache_path(const char *suffix, GError **error, ...) G_GNUC_NULL_TERMINATED;

// Whether there are files, and each still has its SHA-256. Their paths are as g_strescape() gives.
bool cache_is_current(const json_t *files);
bool cache_note_file(json_t *files, const char *path);

// Runs the reader or the compiler, and returns its output. The error has what it complained of.
char *cache_run_tool(char *const *argv, GError **error);
