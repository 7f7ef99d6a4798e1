// The pack's targets as a whole. A pack may have hundreds, so none of these searches them.
#pragma once

#include "harness/schema/targets.h"

unsigned target_count(void);

// The place in pack->targets of the one with just that name, or -1.
int target_index_named(const char *name);

// For a table's column of names: `least`, or as much more as the longest needs.
int target_name_width(int least);
