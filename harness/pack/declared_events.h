#pragma once

#include "harness/pack/declared.h"

// Gives a target whose case is laid out its events, and each buffer and call the number of its own.
bool declared_add_events(Declared *declared, GError **error);
