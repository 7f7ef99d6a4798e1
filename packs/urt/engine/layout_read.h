// Reads the offsets and strides that forks move from an image's code.
#pragma once

#include "packs/urt/engine/analysis.h"
#include "packs/urt/engine/engine.h"

// Corrects `engine->layout`, and makes misfits of the functions whose records it cannot place.
void layout_read(Engine *engine, Analysis *analysis);

// The part of that for the virtual machine's record.
void layout_read_vm(Engine *engine, Analysis *analysis);
