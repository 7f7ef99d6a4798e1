// Checks the layout, and the calling convention, against the code of an image's functions.
#pragma once

#include "packs/urt/engine/analysis.h"
#include "packs/urt/engine/engine.h"

// Makes a misfit of each function whose code tells of another layout than `engine`'s. `usual` is
// that before layout_read.
void fit_check(Engine *engine, Analysis *analysis, const Layout *usual);
