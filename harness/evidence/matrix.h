// Images, grouped by how they behave.
#pragma once

#include <jansson.h>

// `images` has {"path", "kind", "targets"} or {"path", "error"} for each file. The result adds
// "groups", "differences" (by signature) and "damaged".
json_t *table_build(json_t *images);
