#pragma once

#include "slicefuzz/image.h"

// The guest code of the harness and of all targets, which the build embeds.
const Image *guest_program(unsigned pointer_size);
