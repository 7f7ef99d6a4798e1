#pragma once

#include <stddef.h>
#include <stdint.h>

// Finds the first instruction among `size` bytes whose result under Unicorn proves nothing about a
// real CPU. Returns its name and sets `offset`, or returns NULL. `available` bytes can be read.
const char *trust_check(unsigned pointer_size, const uint8_t *code, size_t size, size_t available,
                        size_t *offset);
