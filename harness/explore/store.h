// The parts of a campaign's directory that workers write: queues and findings.
#pragma once

#include "harness/finding/finding.h"

#define CAMPAIGN_WORK "work" // the fuzzers' scratch space

// Takes up room, which a worker frees when the disk is too full for a finding.
#define STORE_RESERVE "reserve"

// Saves it in the campaign at `directory`, in the reserve's room if need be.
bool store_finding(const char *directory, const Finding *finding, Pair *pair, GError **error);

// DIRECTORY/TARGET/queue. It holds a packed case a file, named by its SHA-1 as libFuzzer does.
char *queue_path(const char *directory, const Target *target);

bool queue_add(const char *queue, const void *bytes, size_t size, GError **error);

// The queue's cases (GBytes) in name order, for case_unpack(). Empty if there is no such queue.
GPtrArray *queue_read(const char *directory, const Target *target, GError **error);
