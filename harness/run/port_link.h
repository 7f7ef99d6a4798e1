// A port that is the user's own code, with no adapter: its functions, its globals and its callees.
// All but port_function() are for a port that has a PortLink.
#pragma once

#include "harness/run/port.h"

// A function that the port itself exports, or NULL.
void *port_function(const Port *port, const char *name);

bool port_defines(const Port *port, const char *name); // exported or not

// Where the port keeps that global: its own, exported or not, or else new zeroed memory to which
// its references are bound. Fails if its own is smaller than `size` or read-only, or may be hidden.
uint8_t *port_variable(Port *port, const char *name, size_t size, GError **error);

// From here until the port is fresh again, its calls of `name` go to `replacement`, which may leave
// with longjmp(). For a target's start_port(), and a name that port_can_redirect() has accepted.
bool port_can_redirect(const Port *port, const char *name, GError **error);
void port_redirect(Port *port, const char *name, void *replacement);

// A caller of the port's own function may keep a value in any register that the function does not
// write, so port_redirect() passes on a result only in those that it does write. One that returns
// its argument, as `float f(float x)` can, writes none: `results` names those of its prototype.
enum { PORT_RESULT_RAX = 1, PORT_RESULT_RDX = 2, PORT_RESULT_XMM0 = 4, PORT_RESULT_XMM1 = 8 };
void port_redirect_with_results(Port *port, const char *name, void *replacement, unsigned results);

// As much of a call's stack arguments as reaches the replacement of the port's own function.
#define PORT_STACK_ARGUMENT_BYTES 1024

// Whether `function` may run the port's own `callee` in a way that no redirection catches. Slow.
bool port_may_have_inlined(const Port *port, const char *function, const char *callee);

// The port's writable data, thread-local data, heap blocks and provided globals, and `more`, but
// not its coverage counters. The snapshot lasts until the port is fresh again. With none, restoring
// does nothing.
void port_snapshot_take(Port *port, Span more);
void port_snapshot_restore(Port *port);
