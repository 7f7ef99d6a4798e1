// What one instruction does to a path's state.
#pragma once

#include "harness/pack/draft_state.h"

// Any instruction but a call, a jump or a return.
void step_apply(Tracker *tracker, const Instruction *instruction);

// Whether what the instruction gives depends on that operand.
bool step_reads_operand(const Instruction *instruction, unsigned index);
