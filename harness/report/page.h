// One self-contained HTML page: no script, and nothing loaded from elsewhere.
#pragma once

#include "harness/report/report_file.h"

#include <jansson.h>

// Each command has its own kind of page, with this title.
ReportFile *page_claim(const char *path, const char *command, GError **error);
GString *page_new(const char *command);

// `format` is markup. Every argument is escaped, so it stays text.
void page_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

// An array of strings as preformatted lines. Those that begin with `mark` stand out.
void page_add_lines(GString *page, const GPtrArray *lines, const char *mark);

// Finishes the page, writes it, and frees it.
bool page_write(GString *page, ReportFile *file, GError **error);

// Classes of the style sheet: "good", "bad", "warn" and "dim" colour text or a cell; "number"
// aligns a cell; "wide" lets its content scroll; "grid" tiles figures.
