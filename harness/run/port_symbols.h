// What linking needs from a port's file, and an Image does not keep.
#pragma once

#include "slicefuzz/error.h"

#include <libelf.h>

typedef struct {
    const char *name;
    uint64_t offset, size; // from the library's base
    uint8_t type;          // an STT_ value
    bool is_dynamic, is_defined, is_local, is_weak, is_versioned;
} PortSymbol;

// A pointer that the loader sets to a symbol's address.
typedef struct {
    PortSymbol symbol;
    uint64_t offset;
    int64_t addend;
} PortReference;

typedef struct {
    GBytes *file;
    Elf *elf;
    GArray *symbols;    // of PortSymbol, from both tables
    GArray *references; // of PortReference
} PortSymbols;

PortSymbols *port_symbols_read(const char *path, GError **error);
void port_symbols_free(PortSymbols *symbols);

const PortSymbol *port_symbols_dynamic(const PortSymbols *symbols, const char *name);

// The definitions (PortSymbol *) of `name`: the global one, or else the static one of each file.
GPtrArray *port_symbols_definitions(const PortSymbols *symbols, const char *name);

static inline bool port_symbol_is_exported(const PortSymbol *symbol) {
    return symbol && symbol->is_dynamic && symbol->is_defined && !symbol->is_local;
}

static inline bool port_symbol_is_data(const PortSymbol *symbol) {
    return symbol->type == STT_OBJECT || symbol->type == STT_TLS;
}
