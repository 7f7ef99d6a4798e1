#pragma once

#include <glib.h>
#include <jansson.h>

// Adds a table of targets and their annotated disassembly. `entries` is an array of results of
// coverage_to_json(), each with that of coverage_listing() as its "listing".
void coverage_add_to_page(GString *page, const json_t *entries);
