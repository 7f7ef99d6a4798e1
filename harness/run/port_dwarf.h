// What a port's debug information says of inlining and of source lines. What cannot be read counts
// as absent.
#pragma once

#include <glib.h>
#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

// It does even when every call was inlined and no symbol is left.
bool port_dwarf_defines(Elf *elf, const char *function);

// Appends to `entries` (uint64_t) where each function that has inlined `callee` starts, plus
// `bias`.
void port_dwarf_inliners(Elf *elf, const char *callee, uint64_t bias, GArray *entries);

typedef struct PortSources PortSources;

// They tell nothing if the file no longer has that hash.
PortSources *port_dwarf_open(const char *path, const char *sha256);
void port_dwarf_close(PortSources *sources);

// The texts last as long as the sources. All but `function` may be absent.
typedef struct {
    const char *function, *symbol, *file;
    int line;
} SourceFrame;

// The function (SourceFrame) that holds an address, and then those into which that is inlined.
GArray *port_dwarf_frames(PortSources *sources, uint64_t address);
