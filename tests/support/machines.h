// Machines for the executables that tests/machine.cmake builds.
#pragma once

#include "emu/machine/machine.h"

// It is not started yet.
Machine *fixture_machine_open(const char *file);

// Also frees its image, and the instructions that it was started with.
void fixture_machine_close(Machine *machine);
