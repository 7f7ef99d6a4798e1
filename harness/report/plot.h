#pragma once

#include <glib.h>

typedef struct {
    double seconds, value;
} Point;

// A line over time, as inline SVG. The vertical axis runs from 0 to at least `ceiling`.
void plot_add(GString *page, const char *caption, const GArray *points, double ceiling);
