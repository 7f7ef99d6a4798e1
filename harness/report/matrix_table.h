// The result of table_build(), on the terminal and as a page.
#pragma once

#include "harness/report/page.h"

void table_print(const json_t *table);
bool table_write_page(const json_t *table, ReportFile *file, GError **error);
