// What a port's machine code says about one of its own functions.
#pragma once

#include "harness/run/port_symbols.h"
#include "slicefuzz/image.h"

// Its size, and the padding after it.
size_t port_code_room(const Image *image, const PortSymbol *function);

// The result registers (PORT_RESULT_ flags) that a call of it may change.
unsigned port_code_results(const Image *image, const PortSymbol *function);

bool port_code_may_have_inlined(const Image *image, const PortSymbols *symbols,
                                const char *function, const char *callee);
