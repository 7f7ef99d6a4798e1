// Keeps a running campaign's figures on the disk, and room there for a last finding.
#pragma once

#include "harness/campaign/campaign.h"

typedef struct {
    Campaign *campaign;
    CampaignRun *run; // this one
    GString *timeline;
    char *reserve, *work;
    double next_save, next_sample; // in the run's seconds
} Journal;

// Adds a run to a claimed campaign. Close it even if this fails.
bool journal_open(Journal *journal, Campaign *campaign, GError **error);

// Moves the clocks on, and saves when that is due. Fails when the disk is full.
bool journal_advance(Journal *journal, double seconds, GError **error);

bool journal_close(Journal *journal, GError **error);
