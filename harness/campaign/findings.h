// The findings and regression cases in a campaign's directory.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/finding/saved.h"

// Appends those (SavedFinding) that `findings` does not have yet.
bool saved_findings_update(GPtrArray *findings, const char *directory, GError **error);
bool regression_cases_read(GPtrArray *cases, const char *directory, GError **error);

// Writes a copy whose command names `path` and the campaign's sides.
bool campaign_copy_finding(const Campaign *campaign, const SavedFinding *finding, const char *path,
                           GError **error);

// Adds a finding's case to the regression cases, unless it is there. Returns its path.
char *regression_case_add(const Campaign *campaign, const SavedFinding *finding, GError **error);
