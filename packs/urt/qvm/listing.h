// A game's instructions as text, and the values in them.
#pragma once

#include "packs/urt/qvm/qvm.h"
#include "slicefuzz/mutator.h"

// The literal that begins at that address, or NULL.
const char *qvm_literal_at(const Qvm *qvm, uint32_t address);

// `instruction` stands at `at`. What a constant seems to be follows a semicolon.
char *qvm_format(const Qvm *qvm, int32_t at, QvmInstruction instruction);

// Adds the numbers (uint32_t, no repeats) and texts that those instructions (uint64_t) hold.
void qvm_add_constants(const Qvm *qvm, const GArray *instructions, GArray *constants,
                       MutatorTexts *texts);
