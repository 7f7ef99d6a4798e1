#pragma once

#include <stdbool.h>

// Set while the benchmark's baseline runs, which gets Unicorn as it comes.
extern bool unicorn_keeps_slow_stores;
