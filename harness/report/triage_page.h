#pragma once

#include "harness/report/page.h"

// `findings` is an array of saved findings.
void triage_page_add_findings(GString *page, const json_t *findings);

// Plots of a campaign's speed and coverage over time.
bool triage_page_add_progress(GString *page, const char *directory, GError **error);
