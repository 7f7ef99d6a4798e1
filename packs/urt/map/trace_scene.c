#include "packs/urt/map/trace_scene.h"

enum { MOST_BYSTANDERS = 8, LEAST_SURROUNDINGS = 32 };

static const float least_close_up = 0.5F;

// One side's answer. A test of contents is a trace that arrives where it starts.
typedef struct {
    const char *name;
    Ink ink;
    bool has_result;
    sf_trace trace;
    const Body *body;
} Stop;

typedef struct {
    Picture *picture;
    const TraceScene *scene;
    bool is_trace;
    Hull hull; // at the world's origin
    Stop stops[2];
    bool has_scenery;
} Drawing;

static Stop read_stop(const TraceScene *scene, int side) {
    const uint32_t *result = scene->results[side];
    Stop stop = {scene->names[side], side ? INK_RIGHT : INK_LEFT, result, .trace.fraction = 1,
                 .body = scene->bodies};
    memcpy(stop.trace.end, scene->query->start, sizeof stop.trace.end);
    if (result && query_is_trace(scene->query))
        memcpy(&stop.trace, result, sizeof stop.trace);
    else if (result)
        stop.trace.contents = (int32_t)*result;
    for (unsigned i = 0; i < scene->body_count && stop.trace.fraction != 1; i++)
        if (scene->bodies[i].entity == stop.trace.entity)
            stop.body = &scene->bodies[i];
    return stop;
}

static Hull read_hull(const TraceQuery *query) {
    int32_t absent = query_is_trace(query) ? query->null_box : NULL_BOTH;
    Vector mins = absent & NULL_MINS ? (Vector){0} : vector_of(query->box.mins) / 2;
    Vector maxs = absent & NULL_MAXS ? (Vector){0} : vector_of(query->box.maxs) / 2;
    return (Hull){mins + maxs, maxs - mins, query->capsule, vector_on_axis(2, 1)};
}

static bool has_size(const Hull *hull) {
    return vector_length(hull->half_size) != 0;
}

// The engine turns a box with the model that it is traced against, but not a capsule.
static void draw_hull(const Drawing *drawing, const Body *body, const float origin[3]) {
    const Hull *hull = &drawing->hull;
    Placement centre = hull->is_capsule ? placement_of((Vector){0}, NULL) : body->placement;
    centre.origin = vector_of(origin) + hull->centre;
    sf_box box;
    vector_store(box.mins, -hull->half_size);
    vector_store(box.maxs, hull->half_size);
    if (has_size(hull))
        outline_box(drawing->picture, SHAPE_LINE, &centre, &box, hull->is_capsule);
}

#define POINT_FORMAT "(%.9g, %.9g, %.9g)"
#define PARTS(vector) (vector)[0], (vector)[1], (vector)[2]

static void draw_path(const Drawing *drawing) {
    const TraceQuery *query = drawing->scene->query;
    Picture *picture = drawing->picture;
    PicturePoint start = picture_point(vector_of(query->start));
    const char *shape = query->capsule ? "capsule" : "box";
    if (drawing->is_trace) {
        sf_picture_layer(
            picture, INK_CASE, "The path of the %s, from " POINT_FORMAT " to " POINT_FORMAT,
            has_size(&drawing->hull) ? shape : "point", PARTS(query->start), PARTS(query->end));
        PICTURE_ADD(picture, SHAPE_ARROW, start, picture_point(vector_of(query->end)));
        draw_hull(drawing, drawing->scene->bodies, query->start);
    } else {
        sf_picture_layer(picture, INK_CASE, "The point " POINT_FORMAT, PARTS(query->start));
    }
    PICTURE_ADD(picture, SHAPE_MARK, start);
}

static bool has_hit(const Stop *stop) {
    return stop->trace.fraction != 1 && !stop->trace.all_solid;
}

static void draw_stop(const Drawing *drawing, const Stop *stop) {
    const sf_trace *trace = &stop->trace;
    Picture *picture = drawing->picture;
    if (!stop->has_result) {
        sf_picture_layer(picture, stop->ink, "%s: no result", stop->name);
        return;
    }
    if (!drawing->is_trace) {
        sf_picture_layer(picture, stop->ink, "%s: contents 0x%x", stop->name, trace->contents);
        return;
    }
    g_autofree char *normal = g_strdup_printf(", normal " POINT_FORMAT, PARTS(trace->plane_normal));
    const char *start = trace->start_solid ? "starts solid, " : "";
    sf_picture_layer(picture, stop->ink, "%s: %s%s at " POINT_FORMAT ", fraction %.9g%s",
                     stop->name, trace->all_solid ? "all solid, " : start,
                     trace->fraction == 1 ? "arrives" : "stops", PARTS(trace->end), trace->fraction,
                     has_hit(stop) ? normal : "");
    PicturePoint end = picture_point(vector_of(trace->end));
    PICTURE_ADD(picture, SHAPE_MARK, end);
    if (has_hit(stop))
        PICTURE_ADD(picture, SHAPE_DIRECTION, end, picture_point(vector_of(trace->plane_normal)));
    draw_hull(drawing, stop->body, trace->end);
}

// What a side has met. `name` is NULL if it reports nothing of the kind.
typedef struct {
    const Body *body;
    Touched touched;
    char *name;
} Meeting;

static Meeting meet(const Drawing *drawing, const Body *body, int32_t mask, const sf_trace *hit) {
    Hull hull = drawing->hull;
    hull.centre += vector_of(hit ? hit->end : drawing->scene->query->start);
    return (Meeting){body, body_touched(body, mask, hull, hit)};
}

static Meeting named(Meeting meeting) {
    GString *text = g_string_new(NULL);
    body_name_touched(meeting.body, &meeting.touched, text);
    meeting.name = g_string_free(text, false);
    return meeting;
}

static Meeting meet_at_stop(const Drawing *drawing, const Stop *stop) {
    return has_hit(stop)
               ? named(meet(drawing, stop->body, drawing->scene->query->mask, &stop->trace))
               : (Meeting){0};
}

// No result says which body that is. For contents, only those count that the other side lacks.
static Meeting meet_at_start(const Drawing *drawing, const Stop *stop) {
    const TraceScene *scene = drawing->scene;
    int32_t mask = scene->query->mask;
    if (!drawing->is_trace)
        mask = stop->trace.contents & ~drawing->stops[stop == drawing->stops].trace.contents;
    if (drawing->is_trace ? !stop->trace.start_solid && !stop->trace.all_solid : !mask)
        return (Meeting){0};
    Meeting likeliest = meet(drawing, stop->body, mask, NULL), meeting = likeliest;
    for (unsigned i = 0; i < scene->body_count && !meeting.touched.touches; i++)
        if (&scene->bodies[i] != stop->body)
            meeting = meet(drawing, &scene->bodies[i], mask, NULL);
    return named(meeting.touched.touches ? meeting : likeliest);
}

static void draw_meetings(const Drawing *drawing, const char *verb, ShapeKind kind,
                          const Meeting meetings[2]) {
    const Stop *stops = drawing->stops;
    bool is_shared = g_strcmp0(meetings[0].name, meetings[1].name) == 0;
    for (int side = 0; side < 2 - is_shared; side++) {
        const Meeting *meeting = &meetings[side];
        if (!meeting->name)
            continue;
        sf_picture_layer(drawing->picture, is_shared ? INK_SCENERY : stops[side].ink, "%s: %s %s",
                         is_shared ? "Both" : stops[side].name, verb, meeting->name);
        body_draw_touched(drawing->picture, kind, meeting->body, &meeting->touched);
    }
}

static void need_scenery(Drawing *drawing) {
    if (!drawing->has_scenery)
        sf_picture_layer(drawing->picture, INK_SCENERY, "Edges of what is around");
    drawing->has_scenery = true;
}

static void draw_cells_around(Drawing *drawing, const Meeting *meeting) {
    const Piece *first = meeting->touched.pieces;
    if (first->lump != LUMP_SURFACES)
        return;
    need_scenery(drawing);
    outline_grid(drawing->picture, &meeting->body->placement, meeting->body->geometry, *first);
}

// A minimal case has only what it needs. Of a larger map, only the boxes and capsules are drawn.
static void draw_bystanders(Drawing *drawing) {
    const TraceScene *scene = drawing->scene;
    const int32_t *counts = scene->bodies->geometry->counts;
    int32_t solids = counts[LUMP_BRUSHES] + counts[LUMP_SURFACES];
    for (unsigned i = 0; i < scene->body_count && scene->body_count <= MOST_BYSTANDERS; i++) {
        const Body *body = &scene->bodies[i];
        if (body->form == AS_MODEL && (solids == 0 || solids > MOST_BYSTANDERS))
            continue;
        need_scenery(drawing);
        body_draw_edges(drawing->picture, body);
    }
}

static void add_close_ups(const Drawing *drawing) {
    const Stop *stops = drawing->stops;
    Vector ends[] = {vector_of(stops[0].trace.end), vector_of(stops[1].trace.end)};
    Vector first = ends[!stops[0].has_result || stops[1].trace.fraction < stops[0].trace.fraction ||
                        !isfinite(vector_length(ends[0]))];
    sf_picture_close_up(drawing->picture,
                        drawing->is_trace ? "Around the first stop" : "Around the point",
                        picture_point(first + drawing->hull.centre),
                        fmaxf(LEAST_SURROUNDINGS, 1.5F * vector_length(drawing->hull.half_size)));
    float apart = vector_length(ends[1] - ends[0]);
    g_autofree char *title = g_strdup_printf("The stops, %.3g apart", apart);
    if (stops[0].has_result && stops[1].has_result)
        sf_picture_close_up(drawing->picture, drawing->is_trace ? title : "At the point",
                            picture_point(ends[0] / 2 + ends[1] / 2), fmaxf(apart, least_close_up));
}

void trace_scene_draw(Picture *picture, const TraceScene *scene) {
    Drawing drawing = {picture,
                       scene,
                       query_is_trace(scene->query),
                       read_hull(scene->query),
                       {read_stop(scene, 0), read_stop(scene, 1)}};
    const Stop *stops = drawing.stops;
    draw_path(&drawing);
    draw_stop(&drawing, &stops[0]);
    draw_stop(&drawing, &stops[1]);
    Meeting meetings[] = {meet_at_stop(&drawing, &stops[0]), meet_at_stop(&drawing, &stops[1]),
                          meet_at_start(&drawing, &stops[0]), meet_at_start(&drawing, &stops[1])};
    draw_meetings(&drawing, "stopped on", SHAPE_FACE, meetings);
    draw_meetings(&drawing, drawing.is_trace ? "started in" : "found it in",
                  has_hit(&stops[0]) || has_hit(&stops[1]) ? SHAPE_LINE : SHAPE_FACE, meetings + 2);
    for (size_t i = 0; i < G_N_ELEMENTS(meetings); i++) {
        draw_cells_around(&drawing, &meetings[i]);
        g_free(meetings[i].name);
    }
    draw_bystanders(&drawing);
    add_close_ups(&drawing);
}
