#pragma once

#include <stdbool.h>

// Set while the benchmark's baseline runs, which gets Unicorn as it comes.
extern bool unicorn_keeps_slow_stores;

// Set when guest code asks for a float mode that Unicorn does not follow. It names the mode.
extern const char *unicorn_unfaithful_mode;
