// Chooses which concerns of stored cases are shrunk, where hundreds show the same fault. It goes by
// work, not by time, so a busy machine gives the same findings.
#pragma once

#include "harness/finding/finding.h"

typedef struct Quota Quota;

Quota *quota_new(void); // for one target
void quota_free(Quota *quota);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Quota, quota_free)

// As findings_diagnose(), but it may pass over a concern that differs just as it did in earlier
// cases, which had a finding there that is not known. Returns NULL if that leaves nothing.
GPtrArray *quota_diagnose(Quota *quota, Pair *pair, char **reason);
