// A port's calls of exit() and its kin end only its case, and its panics are seen where they start.
#pragma once

#include "harness/run/port.h"

// For a port that has no PortLink, once.
bool port_intercept_once(const Port *port, GError **error);

// For one that has, before each set-up, which may supply any of them in its own way.
void port_intercept_for_set_up(Port *port);

// The port that runs is about to unwind its stack.
void port_side_note_panic(void);
