// The first few distinct reasons why a target's cases were inconclusive. It holds no pointer, so
// that another process can read it while it grows.
#pragma once

enum { MAX_REASONS = 4, REASON_BYTES = 4096 };

typedef struct {
    _Atomic unsigned count;
    char texts[MAX_REASONS][REASON_BYTES];
} Reasons;

void reasons_add(Reasons *reasons, const char *text);
void reasons_merge(Reasons *reasons, const Reasons *more);
