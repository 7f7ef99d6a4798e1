#pragma once

#include "slicefuzz/code_step.h"

// Like sf_code_table, for the jump table that `step` names, if it names one.
void code_table_of(const Image *image, const Step *step, const Symbol *function, GArray *targets);
