// What the C library's common functions do with their arguments, a letter for each:
//   t text that is read       T text that is written     F a printf format
//   r bytes that are read     w bytes that are written   n how many of those
//   i int   l long   q long long   f float   d double   p a pointer that is not followed
// A "." stands for variable arguments. The result follows ">": 0 for the first argument or a
// pointer into it, and "!" if the function never returns.
#pragma once

#include "harness/pack/draft_signature.h"

// Fills in the signature of an import, if it is one of those.
bool library_describe(const Image *image, Signature *signature);

// Adds to `use` what a letter says, and gives the argument's place.
int library_argument(Placer *placer, char letter, Use *use);

// The letters of the arguments that a printf format takes.
char *library_format_letters(const char *format);
