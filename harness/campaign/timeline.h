// A campaign's progress over time, in progress.jsonl.
#pragma once

#include "harness/campaign/campaign.h"

typedef struct {
    char run[40];
    double seconds; // on the campaign's clock
    Totals *totals; // from totals_new(): executions, edges and edge_total
} Sample;

// For plots: samples by time, each with the sum of all runs so far. Empty if there are none.
GArray *timeline_read(const char *directory, GError **error);

// The samples as they are stored: each has the figures of its own run alone.
GArray *timeline_read_runs(const char *directory, GError **error);

// The file's text. timeline_format() sorts the samples, and one that is appended must be the
// latest.
GString *timeline_format(GArray *samples);
void timeline_append(GString *text, const Sample *sample);
bool timeline_write(const char *directory, const GString *text, GError **error);

// Samples thin out as a campaign goes on: eight hours take about 400, and a year under 800.
double timeline_next_sample(double seconds);
