// Runs a campaign's findings and regression cases again, and files them by what they show now.
#pragma once

#include "harness/campaign/findings.h"

typedef enum {
    RECHECK_FIXED,       // the sides agree on it
    RECHECK_ACCEPTED,    // the accept file covers it, or the port declines its case
    RECHECK_STILL_THERE, // its signature still shows
    RECHECK_CHANGED,     // it diverges under other signatures
    RECHECK_RETURNED,    // a regression case is a finding again
    RECHECK_UNCHECKED,   // this run cannot tell, so its file stays as it is
} RecheckState;

const char *recheck_state_name(RecheckState state);

typedef struct {
    const Target *target;
    FindingKind kind;
    bool is_regression_case;
    RecheckState state;
    char *signature;
    char *path;     // of the file that has its case now
    char *reason;   // why it is unchecked, or why its fix is in doubt; or NULL
    GPtrArray *now; // the signatures that its case shows
} Rechecked;

GPtrArray *rechecked_new(void);

typedef struct {
    const Campaign *campaign; // claimed
    const Sides *sides;
    bool (*is_interrupted)(void *context); // then the target at hand is left as it was
    void *context;
    GPtrArray *results; // gets a Rechecked for each finding and regression case
} Recheck;

// A kill at any point leaves every case in the directory, and every finding that is not fixed.
bool recheck_campaign(const Recheck *recheck, GError **error);
