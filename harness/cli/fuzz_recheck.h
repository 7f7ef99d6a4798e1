// What `fuzz` says of the findings and regression cases that it has run again. `results` are of
// Rechecked.
#pragma once

#include "harness/campaign/recheck.h"

void rechecked_print(const GPtrArray *results);
void rechecked_add_to_json(const GPtrArray *results, json_t *report);

// Adds a text for each regression case that the sides should have been compared on, and were not.
void rechecked_add_caveats(const GPtrArray *results, const Sides *sides, GPtrArray *caveats);
