// A pack lasts as long as the process, and so does all that describes it.
#pragma once

#include <glib.h>

void *keep(void *memory);

#define KEEP_NEW(type, count) ((type *)keep(g_new0(type, (count) + 1)))
#define KEEP_TEXT(...) ((char *)keep(g_strdup_printf(__VA_ARGS__)))

// The items of an array, which is freed. Those of one that was made to end in zeros still do.
static inline void *keep_items(GArray *array) {
    void *items = g_array_free(array, FALSE);
    return keep(items ? items : g_malloc(1)); // so that it has an end, even with no items
}
