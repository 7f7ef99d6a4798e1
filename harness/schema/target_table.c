#include "harness/schema/target_table.h"

typedef struct {
    const Pack *pack;    // that the rest is of
    GHashTable *numbers; // by name; from 1
    unsigned count;
    int longest_name;
} TargetTable;

static const TargetTable *get_table(void) {
    static TargetTable table;
    if (table.pack == pack)
        return &table;
    g_clear_pointer(&table.numbers, g_hash_table_unref);
    table = (TargetTable){pack, g_hash_table_new(g_str_hash, g_str_equal)};
    for (const Target *const *target = pack->targets; *target; target++) {
        table.count++;
        g_hash_table_insert(table.numbers, (char *)(*target)->name, GUINT_TO_POINTER(table.count));
        table.longest_name = MAX(table.longest_name, (int)strlen((*target)->name));
    }
    return &table;
}

unsigned target_count(void) {
    return get_table()->count;
}

int target_index_named(const char *name) {
    return GPOINTER_TO_INT(g_hash_table_lookup(get_table()->numbers, name)) - 1;
}

int target_name_width(int least) {
    return MAX(least, get_table()->longest_name);
}
