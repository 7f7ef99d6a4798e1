#pragma once

#include "emu/error.h"

// Reads a whole regular file of at most `limit` bytes. A NUL follows the last byte.
GBytes *file_read(const char *path, size_t limit, GError **error);

// Replaces `path` atomically and durably: a reader sees the old text or the new, never a part.
bool file_replace(const char *path, const char *text, size_t size, GError **error);

bool file_make_directory(const char *path, GError **error);

// The paths of a directory's entries in name order, without hidden ones.
GPtrArray *file_list(const char *directory, GError **error);

void file_remove_tree(const char *path);
