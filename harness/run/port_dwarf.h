#pragma once

#include <libelf.h>
#include <stdbool.h>

// Whether the file's debug information (DWARF 2 to 5) has a definition of that function. It does
// even when every call was inlined and no symbol is left. What cannot be read counts as absent.
bool port_dwarf_defines(Elf *elf, const char *function);
