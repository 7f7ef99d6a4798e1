// A campaign's directory, which docs/formats.md describes. harness/explore/store.h reads its
// queues, and timeline.h its progress.
#pragma once

#include "harness/run/pair.h"
#include "harness/schema/document.h"
#include "harness/schema/target_table.h"

enum { CAMPAIGN_FORMAT = 2 }; // in format 1, all runs had the same port

typedef enum { FUZZER_LIBFUZZER = 1, FUZZER_AFL = 2, FUZZER_BOTH = 3 } Fuzzers;

typedef struct {
    uint64_t executions, afl_executions; // the second is a part of the first
    uint64_t divergences, inconclusive;  // cases, not findings
    uint64_t edges, edge_total;          // of the original
    uint64_t afl_unstable_edges;
    uint64_t milliseconds; // of workers
} Totals;

// One invocation of `fuzz`. Only it changes its figures, so merging can never count them twice.
typedef struct {
    char id[40];
    char build[65];        // as the campaign's was then
    double start, seconds; // on the campaign's clock
    Totals *totals;        // from totals_new()
} CampaignRun;

typedef struct {
    char *path, *sha256; // NULL if there is none; the reference counts as none
} CampaignFile;

typedef struct {
    char *directory;
    CampaignFile pack, image, versus, port, accept, assets[MAX_ASSET_KINDS];
    char build[65]; // a hash of the latest port and accept file; empty if there is neither
    FloatMode floats;
    double seconds_asked, seconds_left;
    GArray *runs; // of CampaignRun, by start
    int lock;     // or -1
} Campaign;

// Takes no lock, so it may be running.
Campaign *campaign_read(const char *directory, GError **error);

// A campaign with no runs, which is not on the disk. `sides` may be NULL. So may `port_hash`, which
// stands for a user's port in the place of its file's own.
Campaign *campaign_new(const char *directory, const Sides *sides, const char *port_hash);

bool campaign_write(const Campaign *campaign, GError **error);
void campaign_free(Campaign *campaign);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Campaign, campaign_free)

// Locks `directory` and reads its campaign, or starts one like `model` if it is new or empty.
// Refuses one that is in use, holds other things, or compares other sides than `model`; but its
// port may be another build, and its accept file another.
Campaign *campaign_claim(const char *directory, const Campaign *model, GError **error);

// Goes on with the port and accept file of `model`. Others than the last have no time left over.
bool campaign_adopt_build(Campaign *campaign, const Campaign *model, GError **error);

// Adds the runs, queues and findings of `from` to `into`, which may be new. Doing it again changes
// nothing.
bool campaign_merge(const char *into, const char *from, GError **error);

// The time of all runs. The figures below are of those with the latest port alone.
double campaign_clock(const Campaign *campaign);
uint64_t campaign_executions_of_other_builds(const Campaign *campaign);

double campaign_seconds(const Campaign *campaign);

// Zeros for each target, in the order of pack->targets. Free it.
Totals *totals_new(void);

// For each target, as from totals_new(); and for all together.
Totals *campaign_target_totals(const Campaign *campaign);
Totals campaign_total(const Campaign *campaign);

// Whether the target has been part of a run.
static inline bool totals_are_used(const Totals *totals) {
    return totals->edge_total || totals->executions;
}

// Counts add up, and edges keep the greater.
void totals_add(Totals *sum, const Totals *part);

// An object with a member for each target that is used.
json_t *totals_to_json(const Totals *totals);
bool totals_from_json(Totals *totals, json_t *object);
json_t *campaign_targets_to_json(const Campaign *campaign); // likewise

// How the directory's JSON files are written. `flags` are Jansson's.
char *campaign_json_text(const json_t *value, size_t flags);
