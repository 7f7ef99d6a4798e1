// Small changes to one instruction of a game.
#pragma once

#include "packs/urt/qvm/qvm.h"
#include "slicefuzz/mutant.h"

// Returns false if the kind does not apply.
bool qvm_mutant(const Qvm *qvm, int32_t at, MutantKind kind, QvmInstruction *changed);
