// The time that a case gets once its port is known to hang, when waiting in full for each case
// would take too long. It follows what the port's cases need: some that run out of it get a longer
// second try, and it rises if they end then and falls while they do not.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// All times are in microseconds.
typedef struct TimeLimit {
    unsigned now, least, most;
    unsigned retries, retries_in_vain;
    int64_t next_retry; // when the earlier ones will have been paid for
} TimeLimit;

TimeLimit time_limit_new(unsigned least, unsigned most);

// A case has run out of time. Returns the time for its second try, or 0 if none can be afforded.
unsigned time_limit_retry(TimeLimit *limit, int64_t clock);

// `needed` is 0 if the case has not ended in the time that it was given.
void time_limit_note_retry(TimeLimit *limit, unsigned given, int64_t needed);
