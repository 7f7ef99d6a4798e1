#pragma once

#include "slicefuzz/error.h"

// Reads a whole regular file of at most `limit` bytes. A NUL follows the last byte.
GBytes *sf_file_read(const char *path, size_t limit, GError **error);

// Replaces `path`, or the file that it links to, atomically and durably: a reader sees the old text
// or the new, never a part.
bool sf_file_replace(const char *path, const char *text, size_t size, GError **error);

bool sf_file_make_directory(const char *path, GError **error);

// The paths of a directory's entries in name order, without hidden ones.
GPtrArray *sf_file_list(const char *directory, GError **error);
GPtrArray *sf_file_list_all(const char *directory, GError **error); // with them

// The descriptor of a new, empty file that has no path. Having none to give is fatal.
int sf_file_in_memory(const char *name);

void sf_file_remove_tree(const char *path);
