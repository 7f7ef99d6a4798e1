#pragma once

#include <unicorn/unicorn.h>

// The engine whose x87 transcendentals go to the host's x87. Any other computes its own.
extern uc_engine *unicorn_x87_engine;
