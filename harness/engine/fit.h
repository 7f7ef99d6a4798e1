// Checks the layout against the code of an image's functions.
#pragma once

#include "harness/engine/engine.h"

// For each function that was found, sets `engine->misfits` if its code tells of another layout.
void fit_check(Engine *engine);
