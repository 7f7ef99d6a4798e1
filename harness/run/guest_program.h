#pragma once

#include "slicefuzz/image.h"

// The harness's guest code for an image's platform, and the pack's or NULL.
const Image *guest_program(const Image *image);
const Image *guest_services(const Image *image);
