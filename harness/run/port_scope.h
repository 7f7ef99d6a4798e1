// Loads a library as the dependency of one that is made in memory. That one defines the names that
// the library would otherwise lack, and its initializer runs before any other.
#pragma once

#include "slicefuzz/error.h"

#include <stdint.h>

// Each name gets this much inaccessible memory, with its address a little way in, so that a call or
// an access faults at an address that tells which it was.
enum { PLACEHOLDER_BYTES = 64 << 20, PLACEHOLDER_OFFSET = 1 << 20 };

typedef struct {
    GPtrArray *names;
    uint8_t *memory;
} Placeholders;

// For those of `names` that neither the library nor any that it needs defines. Runs none of their
// constructors.
Placeholders port_scope_placeholders(const char *path, const GPtrArray *names);

// NULL if it has none.
uint8_t *placeholder_named(const Placeholders *placeholders, const char *name);
const char *placeholder_at(const Placeholders *placeholders, uint64_t address);

// While `relocated` runs: the definition of `name` in a library that came in with that one, or
// NULL.
void *port_scope_find(void *library, const char *name);

// As dlopen(), of a library that is not loaded yet. `relocated` runs before its constructors.
typedef void Relocated(void *library, void *context);
void *port_scope_open(const char *path, int flags, const Placeholders *placeholders,
                      Relocated *relocated, void *context);

// The name by which to load a library that is open in this process.
char *port_scope_path_of(int descriptor);
