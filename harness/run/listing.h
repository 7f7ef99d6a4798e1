// An original's instructions as reports show them: the image's own, or those of its bytecode.
#pragma once

#include "slicefuzz/bytecode.h"

// Free each text.

char *listing_address(const Original *original, uint64_t instruction); // "0x1109", or "4361"
char *listing_symbol(const Original *original, uint64_t instruction);  // "add+0x9", or ""
char *listing_text(const Original *original, uint64_t instruction);

// Where its function begins, or 0 if that is not known.
uint64_t listing_function(const Original *original, uint64_t instruction);

// Names the code, wherever it lies in the image.
char *listing_hash(const Original *original);

// Those (uint64_t, ascending) that can run if these conditional jumps go only one way.
GArray *listing_reachable(const Original *original, const GArray *never_taken,
                          const GArray *always_taken);

// For the mutator.
void listing_add_constants(const Original *original, GArray *constants, MutatorTexts *texts);
void listing_add_code_constants(const Image *image, const GArray *instructions, GArray *constants,
                                MutatorTexts *texts);
