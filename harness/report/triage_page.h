#pragma once

#include "harness/finding/saved.h"
#include "harness/report/page.h"

// `findings` are of SavedFinding.
void triage_page_add_findings(GString *page, const GPtrArray *findings);

// Plots of a campaign's speed and coverage over time.
bool triage_page_add_progress(GString *page, const char *directory, GError **error);
