#include "tests/support/packs.h"

int use_scratch_cache(void **state) {
    (void)state;
    return !g_setenv("XDG_CACHE_HOME", scratch_directory(), true);
}

const char *case_file(const char *target, const char *fields) {
    g_autofree char *text = g_strdup_printf("{'target': '%s', 'case': {%s}}", target, fields);
    return scratch_file("case.json", g_strdelimit(text, "'", '"'));
}
