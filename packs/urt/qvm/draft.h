// First guesses at a pack's declarations, from a game's code.
#pragma once

#include "packs/urt/qvm/qvm.h"

// For `declare`. `functions` are of int32_t.
char *qvm_draft_header(const Qvm *qvm, const GArray *functions, GError **error);

// The line for what an access has reached.
char *qvm_draft_global(const Qvm *qvm, uint32_t address, uint32_t size, bool is_written);
