// The findings in a campaign's directory.
#pragma once

#include "harness/campaign/campaign.h"

typedef enum { FINDING_UNKNOWN, FINDING_KNOWN, FINDING_EMULATOR } FindingKind;

typedef struct {
    char *path;
    json_t *saved; // the whole file
    const Target *target;
    const char *signature, *summary;
    FindingKind kind;
} SavedFinding;

GPtrArray *saved_findings_new(void);

// Appends those that `findings` does not have yet.
bool saved_findings_update(GPtrArray *findings, const char *directory, GError **error);

// Of all targets, if `target` is NULL.
unsigned saved_findings_count(const GPtrArray *findings, const Target *target, FindingKind kind);
