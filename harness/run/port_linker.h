// The life of what port_link.h works on. These are for the code that opens and runs a port.
#pragma once

#include "harness/run/port_link.h"
#include "harness/run/port_symbols.h"

// Loads nothing yet. `has_red_zones` is for a port that was built with ASan.
PortLink *port_link_new(const char *path, bool has_red_zones, GError **error);
void port_link_free(PortLink *link);

// As dlopen(). Even its constructors find the port's own definitions, and may mention any name.
void *port_link_load(PortLink *link, int flags);

// For a port that has no PortLink: binds each use of a name to what `choose` returns, unless that
// is 0.
typedef uintptr_t Rebinding(const struct dl_phdr_info *layout, const PortSymbol *symbol,
                            uintptr_t bound);
bool port_rebind(const Port *port, Rebinding *choose, GError **error);

// For a port that has no PortLink, and was loaded without RTLD_DEEPBIND: from now on its own
// definitions come before the process's.
bool port_bind_own_names(const Port *port, GError **error);

const PortSymbols *port_link_symbols(const PortLink *link);

// The name that nothing defines or provides, if a fault at `address` was its use. Otherwise NULL.
const char *port_link_missing_at(const PortLink *link, uint64_t address);

// Adds the heap blocks of the port's constructors.
void port_link_save(PortLink *link, PortState *fresh);

// Restores `fresh`, with no redirection and no snapshot.
void port_link_make_fresh(PortLink *link, const PortState *fresh);

// Before any of the port's code runs, and around its set-up.
void port_link_enter(PortLink *link);
void port_link_begin_set_up(PortLink *link);
void port_link_end_set_up(PortLink *link);

bool port_link_has_snapshot(const PortLink *link);
