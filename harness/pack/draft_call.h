// What a call does with the values that its caller holds.
#pragma once

#include "harness/pack/draft_state.h"

// What a call or jump leads to, or NULL if the code does not show it.
Signature *call_find_callee(Tracker *tracker, const Instruction *instruction);

// `callee` may be NULL. A tail call leaves the caller's return address before the arguments.
void call_apply(Tracker *tracker, Signature *callee, bool is_tail_call);
