// A pack of bytecode borrows from the built-in one all that runs that.
#pragma once

#include "slicefuzz/hooks.h"

// `sha256` begins the hash of the only file that the pack takes; NULL if its header names none.
bool pack_borrow_vm(Pack *own, const Pack *built_in, const char *header, const char *sha256,
                    GError **error);
