#include "harness/explore/reasons.h"

#include <glib.h>
#include <string.h>

// Its first line, without the offsets, sizes and wild addresses that vary from case to case.
static char *kind_of(const char *text) {
    g_autofree char *line = g_strndup(text, strcspn(text, "\n"));
    g_auto(GStrv) parts =
        g_regex_split_simple("-?\\b\\d+\\b|(?:near|byte) 0x\\w+", line, G_REGEX_RAW, 0);
    return g_strjoinv("", parts);
}

void reasons_add(Reasons *reasons, const char *text) {
    unsigned count = reasons->count;
    if (count >= MAX_REASONS)
        return;
    g_autofree char *kind = kind_of(text);
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *other = kind_of(reasons->texts[i]);
        if (g_str_equal(kind, other) || strncmp(reasons->texts[i], text, REASON_BYTES - 1) == 0)
            return;
    }
    g_snprintf(reasons->texts[count], REASON_BYTES, "%.*s", REASON_BYTES - 1, text);
    reasons->count++;
}

void reasons_merge(Reasons *reasons, const Reasons *more) {
    for (unsigned i = 0; i < MIN(more->count, MAX_REASONS); i++)
        reasons_add(reasons, more->texts[i]);
}
