// What a header must keep to if its functions are bytecode.
#pragma once

#include "harness/pack/declaration.h"

// Whether any declaration is about bytecode. Then all are.
bool declarations_are_bytecode(const Declarations *all);

// `sha256` gets the digits of SF_BYTECODE_FILE, or NULL if the header lacks that.
bool bytecode_check_rules(const Declarations *all, const char **sha256, GError **error);
