// The findings in a campaign's directory.
#pragma once

#include "harness/campaign/campaign.h"
#include "harness/finding/saved.h"

// Appends those (SavedFinding) that `findings` does not have yet.
bool saved_findings_update(GPtrArray *findings, const char *directory, GError **error);
