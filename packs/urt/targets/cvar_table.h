// The original's side of a cvar script: the engine's table, and a heap for its texts.
#pragma once

#include "packs/urt/targets/cvar_script.h"

typedef struct CvarTable CvarTable;
struct CvarTable {
    Original *original;
    const Layout *layout;
    Record cvars, count, newest, buckets, modified_flags, cheats, heap;
    Record numbered_name;
    uint32_t front; // a usual case may write the slots below this, and the last SCRIPT_MARGIN
    // The owner sets the rest before a run.
    const Record *mirrors;
    uint32_t mirror_count;
    void (*run_game)(CvarTable *table, int32_t operation); // NULL: steps use the engine directly
};

// `most_cvars` is how many a usual script can create.
bool cvar_table_prepare(CvarTable *table, Original *original, uint32_t most_cvars, GError **error);

// Runs the script at the start of the case, and leaves the table empty again. Without a loop, it
// may create no more than `most_cvars` unless it `is_large`.
void cvar_table_run(CvarTable *table, bool is_large);
