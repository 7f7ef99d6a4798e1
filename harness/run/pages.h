// Checks of whole, aligned pages. They almost always pass, so these beat memcmp() by not stopping
// to look.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool pages_are_equal(const uint8_t *left, const uint8_t *right, size_t size);
bool pages_hold_pattern(const uint8_t *pages, size_t size);
