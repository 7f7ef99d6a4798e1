// A finding's picture as inline SVG: a legend, and a view along each axis for each scale.
#pragma once

#include "harness/finding/picture.h"

void picture_figure_add(GString *page, const Picture *picture);
