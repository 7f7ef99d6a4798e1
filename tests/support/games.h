// Games for tests: assembled ones, and real ones in the user's cache.
#pragma once

#include "packs/urt/qvm/assembler.h"
#include "tests/support/packs.h"

// Each path lasts as long as the program.

const char *write_game(const char *name, const QvmAssembler *assembler);

// A header for that game. In `declarations`, @label stands for the label's value.
const char *write_game_header(const QvmAssembler *assembler, const char *declarations);

// Of ~/.cache/slicefuzz/qvm/NAME. Skips the test when that is absent.
const char *real_game(const char *name);

// Compiles C with the flags of a port, after editing it with a script of sed's.
const char *build_port(const char *source_path, const char *edits);
