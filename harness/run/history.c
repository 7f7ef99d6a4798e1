#include "harness/run/history.h"

#include "harness/schema/codec.h"

void history_add(History *history, const Target *target, const void *input, const void *packed,
                 size_t size) {
    if (G_UNLIKELY(history->is_stale))
        memset(history, 0, offsetof(History, words));
    if (G_UNLIKELY(history->used[history->half] + 2 + target->case_size / 4 > HISTORY_HALF_WORDS)) {
        history->half ^= 1;
        history->used[history->half] = 0;
    }
    history->last = history->used[history->half];
    uint32_t *entry = history->words[history->half] + history->last;
    if (packed) {
        entry[1 + size / 4] = 0;
        memcpy(entry + 1, packed, size);
    } else {
        size = case_encode(target, input, entry + 1);
    }
    *entry = (size + 3) / 4;
    history->used[history->half] += 1 + *entry;
    history->word_count += 1 + *entry;
    history->count++;
}

// A port that writes wildly may have damaged the history, so both of these check every length.

GBytes *history_last_case(const History *history) {
    uint32_t start = MIN(history->last, HISTORY_HALF_WORDS - 1);
    const uint32_t *entry = history->words[!!history->half] + start;
    return g_bytes_new(entry + 1, MIN(*entry, HISTORY_HALF_WORDS - 1 - start) * sizeof *entry);
}

static void add_half(GArray *cases, const History *history, unsigned half) {
    const uint32_t *at = history->words[half];
    const uint32_t *end = at + MIN(history->used[half], HISTORY_HALF_WORDS);
    for (; at < end && *at < end - at; at += 1 + *at)
        g_array_append_vals(cases, &(Repeat){g_bytes_new(at + 1, *at * sizeof *at), 1}, 1);
}

GArray *history_cases(const History *history) {
    GArray *cases = repeats_new();
    add_half(cases, history, !history->half);
    add_half(cases, history, !!history->half);
    return cases;
}
