// Numbers as text, where parsers differ: at the edges of each width, of rounding and of syntax.
#pragma once

#include "slicefuzz/random.h"

enum { NUMERAL_BYTES = 96 };

// Writes one to `numeral`, and returns that.
char *numeral_draw(Random *random, char *numeral);
