// Declarations of the game's traps.
#pragma once

#include "packs/urt/qvm/qvm.h"

// A line for a header. An unknown trap gets the arguments that `call` passes.
char *qvm_draft_trap(const Qvm *qvm, int32_t call, int32_t callee);

bool draft_trap_takes_text(int32_t callee, int argument);
