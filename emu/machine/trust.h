// Which instructions prove nothing about a real CPU when Unicorn runs them.
#pragma once

#include "emu/machine/backend.h"

// Whether Unicorn may get it wrong, in a way that the code after it could see.
bool trust_may_be_misemulated(const Machine *machine, const Instruction *instruction);

// Whether every CPU refuses it.
bool trust_is_undefined(const Instruction *instruction);
