#include "harness/report/picture_figure.h"

#include "harness/report/page.h"

#include <math.h>

// In pixels. A frame's cube fills the view but for the margin.
enum { SIZE = 300, MARGIN = 24, MARK_RADIUS = 3, DIRECTION_LENGTH = 36, HEAD_LENGTH = 8 };
enum { LEAST_ENLARGEMENT = 3 };

// The axes that run to the right, upwards and out of the page.
typedef struct {
    int across, up, depth;
} Axes;

typedef struct {
    GString *page;
    const CloseUp *frame;
    Axes axes;
} View;

typedef struct {
    double at[2];
} Pixel;

static Pixel project(const View *view, PicturePoint point) {
    const CloseUp *frame = view->frame;
    double scale = (SIZE / 2.0 - MARGIN) / frame->radius;
    int across = view->axes.across, up = view->axes.up;
    return (Pixel){{SIZE / 2.0 + (point.at[across] - frame->centre.at[across]) * scale,
                    SIZE / 2.0 - (point.at[up] - frame->centre.at[up]) * scale}};
}

static bool is_in_view(Pixel pixel) {
    return pixel.at[0] >= 0 && pixel.at[0] <= SIZE && pixel.at[1] >= 0 && pixel.at[1] <= SIZE;
}

// Keeps what is on the view's side of one border, by Sutherland and Hodgman's method.
static void clip_at(GArray *pixels, bool is_closed, int axis, double border) {
    g_autoptr(GArray) whole = g_array_copy(pixels);
    g_array_set_size(pixels, 0);
    for (unsigned i = 0; i < whole->len; i++) {
        Pixel from = g_array_index(whole, Pixel, i);
        Pixel to = g_array_index(whole, Pixel, (i + 1) % whole->len);
        bool is_kept = (from.at[axis] < border) == (border > 0);
        if (is_kept)
            g_array_append_val(pixels, from);
        if ((from.at[axis] < border) == (to.at[axis] < border) ||
            (!is_closed && i + 1 == whole->len))
            continue;
        // From the nearer end, since the other may be so far off as to swallow the digits.
        bool from_is_nearer = fabs(from.at[axis] - border) < fabs(to.at[axis] - border);
        Pixel crossing = from_is_nearer ? from : to;
        crossing.at[!axis] += (border - crossing.at[axis]) / (to.at[axis] - from.at[axis]) *
                              (to.at[!axis] - from.at[!axis]);
        crossing.at[axis] = border;
        g_array_append_val(pixels, crossing);
    }
}

// Browsers go wrong on huge coordinates, so all is cut off just outside the view.
static void add_outline(const View *view, const PicturePoint *points, unsigned count,
                        bool is_closed) {
    g_autoptr(GArray) pixels = g_array_new(false, false, sizeof(Pixel));
    for (unsigned i = 0; i < count; i++) {
        Pixel pixel = project(view, points[i]);
        g_array_append_val(pixels, pixel);
    }
    for (int axis = 0; axis < 2; axis++) {
        clip_at(pixels, is_closed, axis, -MARGIN);
        clip_at(pixels, is_closed, axis, SIZE + MARGIN);
    }
    if (pixels->len == 0)
        return;
    page_add(view->page, is_closed ? "<polygon points='" : "<path d='M");
    for (unsigned i = 0; i < pixels->len; i++) {
        const Pixel *pixel = &g_array_index(pixels, Pixel, i);
        page_add(view->page, "%.1f,%.1f ", pixel->at[0], pixel->at[1]);
    }
    page_add(view->page, "'/>");
}

static void add_head(GString *page, Pixel tip, double across, double down) {
    double length = hypot(across, down);
    if (length < 1)
        return;
    double x = -across / length * HEAD_LENGTH, y = -down / length * HEAD_LENGTH;
    page_add(page, "<path class=solid d='M%.1f,%.1f L%.1f,%.1f %.1f,%.1f'/>", tip.at[0] + x - y / 2,
             tip.at[1] + y + x / 2, tip.at[0], tip.at[1], tip.at[0] + x + y / 2,
             tip.at[1] + y - x / 2);
}

static void add_arrow(const View *view, const PicturePoint *ends) {
    Pixel tail = project(view, ends[0]), tip = project(view, ends[1]);
    add_outline(view, ends, 2, false);
    if (is_in_view(tip))
        add_head(view->page, tip, tip.at[0] - tail.at[0], tip.at[1] - tail.at[1]);
}

static void add_direction(const View *view, Pixel tail, PicturePoint vector) {
    double length = hypot(hypot(vector.x, vector.y), vector.z);
    if (length == 0)
        return;
    double across = vector.at[view->axes.across] / length * DIRECTION_LENGTH;
    double down = -vector.at[view->axes.up] / length * DIRECTION_LENGTH;
    page_add(view->page, "<path d='M%.1f,%.1f l%.1f,%.1f'/>", tail.at[0], tail.at[1], across, down);
    add_head(view->page, (Pixel){{tail.at[0] + across, tail.at[1] + down}}, across, down);
}

// The sides' marks differ in form, so that both show where they meet, and without colour.
static void add_mark(GString *page, Ink ink, Pixel pixel) {
    if (ink == INK_RIGHT)
        page_add(page, "<path class=solid d='M%.1f,%.1f m-6,-6 l12,12 m0,-12 l-12,12'/>",
                 pixel.at[0], pixel.at[1]);
    else
        page_add(page, "<circle cx='%.1f' cy='%.1f' r='%d'/>", pixel.at[0], pixel.at[1],
                 ink == INK_LEFT ? MARK_RADIUS : MARK_RADIUS - 1);
}

static void add_shape(const View *view, Ink ink, const Shape *shape) {
    const PicturePoint *points = (const PicturePoint *)shape->points->data;
    Pixel first = project(view, points[0]);
    if (shape->kind == SHAPE_FACE || shape->kind == SHAPE_LINE)
        add_outline(view, points, shape->points->len, shape->kind == SHAPE_FACE);
    else if (shape->kind == SHAPE_ARROW)
        add_arrow(view, points);
    else if (is_in_view(first) && shape->kind == SHAPE_MARK)
        add_mark(view->page, ink, first);
    else if (is_in_view(first))
        add_direction(view, first, points[1]);
}

static void add_ink(const View *view, const Picture *picture, Ink ink) {
    page_add(view->page, "<g class='%s'>", INK_NAMES[ink]);
    for (unsigned i = 0; i < picture->layers->len; i++) {
        const Layer *layer = &g_array_index(picture->layers, Layer, i);
        for (unsigned shape = 0; layer->ink == ink && shape < layer->shapes->len; shape++)
            add_shape(view, ink, &g_array_index(layer->shapes, Shape, shape));
    }
    page_add(view->page, "</g>");
}

static void add_view(const View *view, const Picture *picture) {
    page_add(view->page, "<svg viewBox='0 0 %d %d' role=img aria-label='%s, along %c'>", SIZE, SIZE,
             view->frame->title, 'x' + view->axes.depth);
    for (Ink ink = 0; ink < INK_COUNT; ink++)
        add_ink(view, picture, ink);
    page_add(view->page, "<text x='6' y='%d'>%c →</text><text x='6' y='14'>%c ↑</text></svg>\n",
             SIZE - 6, 'x' + view->axes.across, 'x' + view->axes.up);
}

static void add_views(GString *page, const Picture *picture, const CloseUp *frame) {
    static const Axes AXES[] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}};
    page_add(page, "<p>%s <span class=dim>(%.3g wide, around %.7g, %.7g, %.7g)</span></p>",
             frame->title, frame->radius * SIZE / (SIZE / 2.0 - MARGIN), frame->centre.x,
             frame->centre.y, frame->centre.z);
    page_add(page, "<div class=views>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(AXES); i++)
        add_view(&(View){page, frame, AXES[i]}, picture);
    page_add(page, "</div>\n");
}

static void widen(PicturePoint bounds[2], const Shape *shape) {
    unsigned places = shape->kind == SHAPE_DIRECTION ? 1 : shape->points->len;
    for (unsigned i = 0; i < places; i++)
        for (int axis = 0; axis < 3; axis++) {
            double value = g_array_index(shape->points, PicturePoint, i).at[axis];
            bounds[0].at[axis] = fmin(bounds[0].at[axis], value);
            bounds[1].at[axis] = fmax(bounds[1].at[axis], value);
        }
}

static CloseUp frame_all(const Picture *picture) {
    PicturePoint bounds[2] = {{{INFINITY, INFINITY, INFINITY}},
                              {{-INFINITY, -INFINITY, -INFINITY}}};
    for (unsigned i = 0; i < picture->layers->len; i++) {
        const GArray *shapes = g_array_index(picture->layers, Layer, i).shapes;
        for (unsigned shape = 0; shape < shapes->len; shape++)
            widen(bounds, &g_array_index(shapes, Shape, shape));
    }
    CloseUp frame = {"All of it"};
    for (int axis = 0; axis < 3; axis++) {
        frame.centre.at[axis] = (bounds[0].at[axis] + bounds[1].at[axis]) / 2;
        frame.radius = fmax(frame.radius, (bounds[1].at[axis] - bounds[0].at[axis]) / 2);
    }
    frame.radius = frame.radius >= PICTURE_LEAST_RADIUS ? frame.radius : 1;
    return frame;
}

static bool has_shape(const Layer *layer, ShapeKind kind) {
    for (unsigned i = 0; i < layer->shapes->len; i++)
        if (g_array_index(layer->shapes, Shape, i).kind == kind)
            return true;
    return false;
}

static void add_legend_line(GString *page, const Layer *layer) {
    page_add(page, "<li><svg viewBox='0 0 36 16'><g class='%s'>", INK_NAMES[layer->ink]);
    if (has_shape(layer, SHAPE_FACE))
        page_add(page, "<polygon points='2,2 34,2 34,14 2,14'/>");
    else if (layer->shapes->len > 0)
        page_add(page, "<path d='M8,8 H34'/>");
    if (has_shape(layer, SHAPE_MARK))
        add_mark(page, layer->ink, (Pixel){{8, 8}});
    page_add(page, "</g></svg>%s", layer->label);
    if (layer->left_out > 0)
        page_add(page, " <span class=dim>(shapes not drawn, as not finite or too many: %u)</span>",
                 layer->left_out);
    page_add(page, "\n");
}

void picture_figure_add(GString *page, const Picture *picture) {
    if (picture->layers->len == 0)
        return;
    page_add(page, "<h4>Picture</h4><figure class=picture><ul>\n");
    for (unsigned i = 0; i < picture->layers->len; i++)
        add_legend_line(page, &g_array_index(picture->layers, Layer, i));
    page_add(page, "</ul>\n");
    if (picture->point_count > 0) {
        CloseUp frame = frame_all(picture);
        add_views(page, picture, &frame);
        for (unsigned i = 0; i < picture->close_ups->len; i++) {
            const CloseUp *close_up = &g_array_index(picture->close_ups, CloseUp, i);
            if (close_up->radius * LEAST_ENLARGEMENT > frame.radius)
                continue;
            frame = *close_up;
            add_views(page, picture, &frame);
        }
    }
    page_add(page, "</figure>\n");
}
