// Unicorn's x87 status word lacks the exception flags, and has C1 right only after `fxam`.
#pragma once

#include "emu/machine/backend.h"

// Whether the code after this `fnstsw` may read one of those bits.
bool x87_status_is_misread(const Machine *machine, const Instruction *store);
