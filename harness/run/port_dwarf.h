// What a port's debug information says of inlining. What cannot be read counts as absent.
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>

// It does even when every call was inlined and no symbol is left.
bool port_dwarf_defines(Elf *elf, const char *function);

// Appends to `entries` (uint64_t) where each function that has inlined `callee` starts, plus
// `bias`.
void port_dwarf_inliners(Elf *elf, const char *callee, uint64_t bias, GArray *entries);
