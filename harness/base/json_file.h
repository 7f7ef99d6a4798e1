#pragma once

#include "slicefuzz/json.h"

// The one JSON value in a file of at most `limit` bytes. The error names the file and the line.
json_t *json_file_read(const char *path, size_t limit, GError **error);
