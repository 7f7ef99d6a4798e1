#include "harness/explore/reasons.h"

#include <glib.h>
#include <string.h>

void reasons_add(Reasons *reasons, const char *text) {
    unsigned count = reasons->count;
    if (count >= MAX_REASONS)
        return;
    for (unsigned i = 0; i < count; i++)
        if (strncmp(reasons->texts[i], text, REASON_BYTES - 1) == 0)
            return;
    g_snprintf(reasons->texts[count], REASON_BYTES, "%.*s", REASON_BYTES - 1, text);
    reasons->count++;
}

void reasons_merge(Reasons *reasons, const Reasons *more) {
    for (unsigned i = 0; i < MIN(more->count, MAX_REASONS); i++)
        reasons_add(reasons, more->texts[i]);
}
