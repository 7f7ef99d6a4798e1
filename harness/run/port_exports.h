#pragma once

#include "harness/run/port.h"

// Refuses a loaded library whose exports are not those that the pack asks for.
bool port_check_exports(const Port *port, GError **error);
