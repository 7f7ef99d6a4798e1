#include "emu/code_search.h"

enum { MAX_MATCHES = 16 };

GArray *code_find_text(const Image *image, const char *text) {
    GArray *matches = g_array_new(FALSE, FALSE, sizeof(TextMatch));
    for (unsigned i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->access & ACCESS_WRITE || segment->file_size == 0)
            continue;
        const uint8_t *bytes = segment->bytes, *end = bytes + segment->file_size;
        for (const uint8_t *at = bytes;
             matches->len < MAX_MATCHES && (at = memmem(at, end - at, text, strlen(text))); at++) {
            const uint8_t *terminator = memrchr(bytes, 0, at - bytes);
            TextMatch match = {segment->address + (terminator ? terminator + 1 - bytes : 0),
                               segment->address + (at - bytes)};
            g_array_append_val(matches, match);
        }
    }
    return matches;
}
