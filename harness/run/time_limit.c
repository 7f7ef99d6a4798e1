#include "harness/run/time_limit.h"

#include <glib.h>

enum {
    LEAST_RETRY_FACTOR = 4,
    RETRIES_BEFORE_FALL = 8,
    RETRY_SHARE = 16, // second tries take one part in so many of the time
    RETRY_CREDIT = 2 * G_USEC_PER_SEC,
};

TimeLimit time_limit_new(unsigned least, unsigned most) {
    return (TimeLimit){least, least, most};
}

// Each doubling is half as frequent, so every length up to the full one gets as much time.
unsigned time_limit_retry(TimeLimit *limit, int64_t clock) {
    if (clock < limit->next_retry)
        return 0;
    uint64_t longer = (uint64_t)limit->now * LEAST_RETRY_FACTOR << __builtin_ctz(++limit->retries);
    unsigned given = MIN(longer, limit->most);
    limit->next_retry = MAX(limit->next_retry, clock - RETRY_CREDIT) + (int64_t)given * RETRY_SHARE;
    return given;
}

void time_limit_note_retry(TimeLimit *limit, unsigned given, int64_t needed) {
    if (needed) {
        limit->now = MIN(2 * MAX(limit->now, needed), given);
        limit->retries_in_vain = 0;
        limit->next_retry -= (int64_t)given * RETRY_SHARE; // that time was well spent
    } else if (++limit->retries_in_vain % RETRIES_BEFORE_FALL == 0) {
        limit->now = MAX(limit->now / 2, limit->least);
    }
}
