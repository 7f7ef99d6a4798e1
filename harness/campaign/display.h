// A campaign's progress, on standard error: a live table on a terminal, plain lines elsewhere.
#pragma once

#include "harness/campaign/supervisor.h"

typedef struct {
    const Supervisor *supervisor;
    unsigned lines; // of the table on the screen
    double next;    // in the run's seconds
} Display;

// Does nothing until an update is due.
void display_update(Display *display, const CampaignRun *run);
void display_finding(Display *display, const SavedFinding *finding);
void display_erase(Display *display);

// A row for each target of the campaign, and one for all.
void display_table(FILE *out, const Supervisor *supervisor);

// As "12.3M", and as "1h 20m". The text lasts until the end of the statement.
typedef struct {
    char text[32];
} ShortText;
ShortText display_count(double count);
ShortText display_duration(double seconds);
