// JSON to and from text.
#pragma once

#include "slicefuzz/json.h"

#include <stdbool.h>

// Text that ends in a newline: one line, or indented. Floats survive the round trip.
char *json_to_text(const json_t *value, bool indented);
