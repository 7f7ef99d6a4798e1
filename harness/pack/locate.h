// Finds a pack's functions and variables in an image.
#pragma once

#include "harness/pack/declared.h"

// `own` is the declaration for the image's platform. Returns 0, with the reason, if it is not
// there.
uint64_t locate(const Declared *declared, const Declaration *own, const Binary *binary,
                GError **error);

// Appends (Extent) each variable that an SF_STATE declaration stands for. There may be none.
bool locate_state(const Declared *declared, const Declaration *own, const Binary *binary,
                  GArray *extents, GError **error);

// The start and the stops of a slice, each of which must begin an instruction.
bool locate_slice(const Declared *declared, const Declaration *own, const Binary *binary,
                  GArray *sites, GError **error);

// Whether a symbol is that of a static variable or a specialized copy of a function, such as
// "name.1234", "name.part.0" or "function.name".
bool symbol_is_variant(const char *symbol, const char *name, bool is_function);

// Fails if the target's SF_IMAGE leaves the image out.
bool locate_check_image(const Declaration *target, const Image *image, GError **error);
