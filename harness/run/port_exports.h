#pragma once

#include "harness/run/port.h"

// Refuses a loaded library whose exports are not those that the pack asks for.
// Whether it may export functions under the image's own names, and so needs a PortLink.
bool port_has_native_functions(const Image *image);

bool port_check_exports(const Port *port, GError **error);
