#include "harness/finding/picture.h"

#include "slicefuzz/json.h"

#include <math.h>

enum { MAX_CLOSE_UPS = 4 };

const char *const INK_NAMES[INK_COUNT] = {"scenery", "case", "left", "right"};
static const char *const SHAPE_NAMES[SHAPE_COUNT] = {"face", "line", "arrow", "mark", "direction"};

static void shape_clear(void *shape) {
    g_array_unref(((Shape *)shape)->points);
}

static void layer_clear(void *layer) {
    g_free(((Layer *)layer)->label);
    g_array_unref(((Layer *)layer)->shapes);
}

static void close_up_clear(void *close_up) {
    g_free(((CloseUp *)close_up)->title);
}

static GArray *new_owning_array(size_t item_size, GDestroyNotify clear) {
    GArray *array = g_array_new(false, false, item_size);
    g_array_set_clear_func(array, clear);
    return array;
}

Picture *picture_new(void) {
    Picture picture = {new_owning_array(sizeof(Layer), layer_clear),
                       new_owning_array(sizeof(CloseUp), close_up_clear)};
    return g_memdup2(&picture, sizeof picture);
}

void picture_free(Picture *picture) {
    g_array_unref(picture->layers);
    g_array_unref(picture->close_ups);
    g_free(picture);
}

static Layer *last_layer(const Picture *picture) {
    return &g_array_index(picture->layers, Layer, picture->layers->len - 1);
}

void sf_picture_layer(Picture *picture, Ink ink, const char *format, ...) {
    g_return_if_fail(ink < INK_COUNT);
    va_list arguments;
    va_start(arguments, format);
    Layer layer = {ink, g_strdup_vprintf(format, arguments),
                   new_owning_array(sizeof(Shape), shape_clear)};
    va_end(arguments);
    g_array_append_val(picture->layers, layer);
}

static bool can_draw(const PicturePoint *points, size_t count) {
    for (size_t i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            if (!(fabs(points[i].at[axis]) <= PICTURE_LARGEST))
                return false;
    return true;
}

static bool suits(ShapeKind kind, size_t count) {
    return kind == SHAPE_FACE || kind == SHAPE_LINE ? count >= 2
           : kind == SHAPE_MARK                     ? count == 1
                                                    : kind < SHAPE_COUNT && count == 2;
}

void sf_picture_add(Picture *picture, ShapeKind kind, const PicturePoint *points, size_t count) {
    g_return_if_fail(picture->layers->len > 0);
    Layer *layer = last_layer(picture);
    if (!suits(kind, count) || count > PICTURE_MAX_POINTS - picture->point_count ||
        !can_draw(points, count)) {
        layer->left_out++;
        return;
    }
    Shape shape = {kind,
                   g_array_append_vals(g_array_new(false, false, sizeof *points), points, count)};
    g_array_append_val(layer->shapes, shape);
    picture->point_count += count;
}

void sf_picture_close_up(Picture *picture, const char *title, PicturePoint centre, double radius) {
    if (picture->close_ups->len < MAX_CLOSE_UPS && can_draw(&centre, 1) &&
        radius >= PICTURE_LEAST_RADIUS && radius <= PICTURE_LARGEST)
        g_array_append_vals(picture->close_ups, &(CloseUp){g_strdup(title), centre, radius}, 1);
}

Picture *picture_of_difference(const Pair *pair, const Difference *difference) {
    Picture *picture = picture_new();
    if (pair->target->draw)
        pair->target->draw(picture, &(Divergence){pair->input,
                                                  &pair->sides->assets,
                                                  {pair->names[0], pair->names[1]},
                                                  {pair->left, pair->right},
                                                  {difference->events[0], difference->events[1]}});
    return picture;
}

static json_t *point_to_json(PicturePoint point) {
    return json_pack("[fff]", point.x, point.y, point.z);
}

// A shape is its kind, and then its points.
static json_t *shapes_to_json(const GArray *shapes) {
    json_t *array = json_array();
    for (unsigned i = 0; i < shapes->len; i++) {
        const Shape *shape = &g_array_index(shapes, Shape, i);
        json_t *value = json_pack("[s]", SHAPE_NAMES[shape->kind]);
        for (unsigned point = 0; point < shape->points->len; point++)
            json_array_append_new(value,
                                  point_to_json(g_array_index(shape->points, PicturePoint, point)));
        json_array_append_new(array, value);
    }
    return array;
}

json_t *picture_to_json(const Picture *picture) {
    json_t *layers = json_array(), *close_ups = json_array();
    for (unsigned i = 0; i < picture->layers->len; i++) {
        const Layer *layer = &g_array_index(picture->layers, Layer, i);
        json_array_append_new(layers,
                              json_pack("{ss so si so}", "ink", INK_NAMES[layer->ink], "label",
                                        sf_json_text(layer->label), "left_out", layer->left_out,
                                        "shapes", shapes_to_json(layer->shapes)));
    }
    for (unsigned i = 0; i < picture->close_ups->len; i++) {
        const CloseUp *close_up = &g_array_index(picture->close_ups, CloseUp, i);
        json_array_append_new(
            close_ups, json_pack("{so so sf}", "title", sf_json_text(close_up->title), "centre",
                                 point_to_json(close_up->centre), "radius", close_up->radius));
    }
    return json_pack("{so so}", "layers", layers, "close_ups", close_ups);
}

// Gives `count` for a name that is not there.
static unsigned index_of_name(const char *const *names, unsigned count, const json_t *name) {
    unsigned index = 0;
    while (index < count && g_strcmp0(names[index], json_string_value(name)) != 0)
        index++;
    return index;
}

static PicturePoint point_from_json(json_t *value) {
    PicturePoint point;
    if (json_unpack(value, "[FFF]", &point.x, &point.y, &point.z) != 0)
        point = (PicturePoint){{NAN, NAN, NAN}};
    return point;
}

static void read_shape(Picture *picture, const json_t *value) {
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(PicturePoint));
    for (size_t i = 1; i < json_array_size(value); i++) {
        PicturePoint point = point_from_json(json_array_get(value, i));
        g_array_append_val(points, point);
    }
    sf_picture_add(picture, index_of_name(SHAPE_NAMES, SHAPE_COUNT, json_array_get(value, 0)),
                   (const PicturePoint *)points->data, points->len);
}

static void read_layer(Picture *picture, const json_t *value) {
    Ink ink = index_of_name(INK_NAMES, INK_COUNT, json_object_get(value, "ink"));
    sf_picture_layer(picture, ink < INK_COUNT ? ink : INK_SCENERY, "%s",
                     sf_json_text_of(value, "label"));
    last_layer(picture)->left_out = json_integer_value(json_object_get(value, "left_out"));
    size_t index;
    json_t *shape;
    json_array_foreach (json_object_get(value, "shapes"), index, shape)
        read_shape(picture, shape);
}

Picture *picture_from_json(const json_t *value) {
    Picture *picture = picture_new();
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(value, "layers"), index, item)
        read_layer(picture, item);
    json_array_foreach (json_object_get(value, "close_ups"), index, item)
        sf_picture_close_up(picture, sf_json_text_of(item, "title"),
                            point_from_json(json_object_get(item, "centre")),
                            json_number_value(json_object_get(item, "radius")));
    return picture;
}
