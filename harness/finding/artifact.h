// Raw inputs of libFuzzer and AFL++. They do not name their target.
#pragma once

#include "harness/schema/document.h"

// The target that a directory of `path` is named after, as in a campaign; or NULL.
const Target *artifact_target(const char *path);

// Appends the case in a file, or in each file under a directory.
bool artifacts_read(GPtrArray *documents, const char *path, const Target *target, FloatMode floats,
                    GError **error);
