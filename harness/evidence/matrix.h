// Images, grouped by how they behave.
#pragma once

#include "harness/report/page.h"

// `images` has {"path", "kind", "targets"} or {"path", "error"} for each file. The result adds
// "groups", "differences" (by signature) and "damaged".
json_t *table_build(json_t *images);

void table_print(const json_t *table);
bool table_write_page(const json_t *table, ReportFile *file, GError **error);
