// A finding's picture: shapes in space, which the page shows along each axis. See docs/triage.md.
#pragma once

#include "slicefuzz/target.h"

// What a target's draw() is given. The left side is the original, or stands for it.
struct Divergence {
    const void *input;
    const Assets *assets;
    const char *names[2];
    const Observation *seen[2];
    const uint32_t *events[2]; // in which they differ; NULL where that side has none
};

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} PicturePoint;

// Whose a shape is decides its colour and its stroke. Later inks are painted over earlier ones.
typedef enum { INK_SCENERY, INK_CASE, INK_LEFT, INK_RIGHT, INK_COUNT } Ink;

typedef enum {
    SHAPE_FACE,      // a filled polygon
    SHAPE_LINE,      // through its points
    SHAPE_ARROW,     // from its first point to its second
    SHAPE_MARK,      // one point
    SHAPE_DIRECTION, // a point, and a vector that is drawn from it with a fixed length
    SHAPE_COUNT,
} ShapeKind;

// Starts a layer, which gets the shapes that follow and a line of the legend. The text stays text.
void sf_picture_layer(Picture *picture, Ink ink, const char *format, ...) G_GNUC_PRINTF(3, 4);

// A shape with a NaN or an infinity is left out, as are those past PICTURE_MAX_POINTS, and the
// legend says so.
void sf_picture_add(Picture *picture, ShapeKind kind, const PicturePoint *points, size_t count);
#define PICTURE_ADD(picture, kind, ...)                                                            \
    sf_picture_add(picture, kind, (const PicturePoint[]){__VA_ARGS__},                             \
                   G_N_ELEMENTS(((const PicturePoint[]){__VA_ARGS__})))
enum { PICTURE_MAX_POINTS = 4096 };

// Asks for more views, of just that cube. They are shown if they enlarge the ones before them.
void sf_picture_close_up(Picture *picture, const char *title, PicturePoint centre, double radius);
