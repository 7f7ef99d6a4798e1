#pragma once

#include "harness/finding/saved.h"

// In a few lines (one, if it is known), or in full.
void finding_print(FILE *out, const SavedFinding *finding, bool in_full);
