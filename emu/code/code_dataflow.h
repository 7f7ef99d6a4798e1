// Follows the values of registers and stack slots along a function's control flow.
#pragma once

#include "emu/code/code_values.h"

typedef void (*EffectVisitor)(const Effect *effect, void *context);

// Visits each instruction but padding once, in address order, with what holds on every path to it.
void code_dataflow(const Image *image, const Symbol *function, EffectVisitor visit, void *context);
