// A finding's picture, as its target draws it and as its file holds it.
#pragma once

#include "harness/run/pair.h"
#include "slicefuzz/picture.h"

// Beyond any float, yet no product or quotient of two such numbers overflows.
#define PICTURE_LARGEST 1e100
#define PICTURE_LEAST_RADIUS 1e-100

extern const char *const INK_NAMES[INK_COUNT];

typedef struct {
    ShapeKind kind;
    GArray *points; // of PicturePoint: all finite, and as many as the kind needs
} Shape;

typedef struct {
    Ink ink;
    char *label;
    GArray *shapes;    // of Shape
    unsigned left_out; // shapes
} Layer;

typedef struct {
    char *title;
    PicturePoint centre;
    double radius;
} CloseUp;

struct Picture {
    GArray *layers, *close_ups; // of Layer, and of CloseUp
    size_t point_count;
};

Picture *picture_new(void);
void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

// Of the pair's last run. It has no layers if the target draws none for that difference.
Picture *picture_of_difference(const Pair *pair, const Difference *difference);

json_t *picture_to_json(const Picture *picture);
Picture *picture_from_json(const json_t *value); // passes over what it does not understand
