#include "harness/finding/alignment.h"

enum { ROWS_BEFORE = 3, ROWS_AFTER = 2, ROWS = ROWS_BEFORE + 1 + ROWS_AFTER };

static void row_clear(void *row) {
    g_free(((AlignedRow *)row)->events[0]);
    g_free(((AlignedRow *)row)->events[1]);
}

GArray *aligned_rows_new(void) {
    GArray *rows = g_array_new(false, false, sizeof(AlignedRow));
    g_array_set_clear_func(rows, row_clear);
    return rows;
}

// With the events around `middle`, or around a gap at `fallback`. Returns that position.
static size_t fill_column(AlignedRow rows[ROWS], const Pair *pair, int side, const uint32_t *middle,
                          size_t fallback) {
    const Observation *seen = side ? pair->right : pair->left;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (const uint32_t *event = seen->words; event < seen->words + seen->used;
         event = event_next(event))
        g_ptr_array_add(events, (void *)event);
    unsigned index = MIN(fallback, events->len);
    if (middle)
        g_ptr_array_find(events, middle, &index);
    for (int row = -ROWS_BEFORE; row <= ROWS_AFTER; row++) {
        size_t at = index + row - (!middle && row > 0);
        if (at < events->len && (middle || row))
            rows[ROWS_BEFORE + row].events[side] =
                sf_describe_event(pair->target, events->pdata[at]);
    }
    return index;
}

GArray *align_observations(const Pair *pair, const Difference *difference) {
    AlignedRow rows[ROWS] = {[ROWS_BEFORE].is_difference = true};
    // A side with no event there is shown at the other's position.
    int first = !difference->events[0];
    size_t position = fill_column(rows, pair, first, difference->events[first], SIZE_MAX);
    fill_column(rows, pair, !first, difference->events[!first], position);
    GArray *filled = aligned_rows_new();
    for (int row = 0; row < ROWS; row++)
        if (rows[row].events[0] || rows[row].events[1])
            g_array_append_val(filled, rows[row]);
    return filled;
}
