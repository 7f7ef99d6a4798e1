// A port's own data as it was just after loading. A case that crashes leaves it half changed:
// Rust's runtime, for one, would go on believing that it is in a panic.
#pragma once

#include "harness/run/port_memory.h"

typedef struct PortState PortState;

// `library` is from dlopen().
PortState *port_state_save(void *library);
void port_state_add(PortState *state, Span span);
void port_state_restore(const PortState *state);
void port_state_free(PortState *state);
