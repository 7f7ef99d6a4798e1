#include "packs/urt/map/body.h"

// The handle of the temporary box or capsule may name a model of the map too, and then that counts.
Body body_of_query(const Geometry *geometry, const TraceQuery *query, int32_t entity) {
    Body body = {geometry, entity, AS_MODEL, query->model, query->obstacle};
    if (query->against != AGAINST_MODEL)
        body.model = query->against == AGAINST_BOX ? SF_BOX_MODEL : SF_CAPSULE_MODEL;
    IbspModel model;
    bool is_in_map = geometry_record(geometry, LUMP_MODELS, body.model, &model);
    if (body.model == SF_CAPSULE_MODEL && query_is_trace(query))
        body.form = AS_CAPSULE;
    if (body.model == SF_BOX_MODEL && !is_in_map)
        body.form = AS_BOX;
    if (is_in_map) { // the loader widens it
        vector_store(body.bounds.mins, vector_of(model.mins) - 1);
        vector_store(body.bounds.maxs, vector_of(model.maxs) + 1);
    }
    bool is_moved =
        query->call == QUERY_TRANSFORMED_TRACE || query->call == QUERY_TRANSFORMED_CONTENTS;
    body.placement = placement_of(is_moved ? vector_of(query->origin) : (Vector){0},
                                  is_moved && body.model != SF_BOX_MODEL ? query->angles : NULL);
    return body;
}

Touched body_touched(const Body *body, int32_t mask, Hull hull, const sf_trace *hit) {
    const Placement *placement = &body->placement;
    hull.centre = placement_turn_to_model(placement, hull.centre - placement->origin);
    hull.up = placement_turn_to_model(placement, hull.up);
    if (body->form != AS_MODEL)
        return (Touched){.touches = hit || hull_overlaps(&hull, &body->bounds)};
    sf_trace turned = hit ? *hit : (sf_trace){0};
    vector_store(turned.plane_normal,
                 placement_turn_to_model(placement, vector_of(turned.plane_normal)));
    return touched_find(body->geometry, body->model, mask, &hull, hit ? &turned : NULL);
}

void body_name_touched(const Body *body, const Touched *touched, GString *text) {
    if (!touched->touches)
        g_string_append(text, touched->count ? "nothing; the nearest is " : "nothing");
    else if (body->form != AS_MODEL)
        g_string_append(text, body->form == AS_BOX ? "the box" : "the capsule");
    for (int32_t i = 0; i < touched->count; i++) {
        const Piece *piece = &touched->pieces[i];
        g_string_append(text, i ? " or " : "");
        if (piece->lump == LUMP_BRUSHES)
            g_string_append_printf(text, "brush %d", piece->index);
        else
            g_string_append_printf(text, "facet %d,%d%c of surface %d", piece->column, piece->row,
                                   'a' + piece->is_second, piece->index);
    }
    if (body->form == AS_MODEL && body->model != 0)
        g_string_append_printf(text, " of model %d", body->model);
    if (body->entity != NOT_AN_ENTITY)
        g_string_append_printf(text, " (entity %d)", body->entity);
}

static void draw_temporary(Picture *picture, ShapeKind kind, const Body *body) {
    outline_box(picture, kind, &body->placement, &body->bounds, body->form == AS_CAPSULE);
}

void body_draw_touched(Picture *picture, ShapeKind kind, const Body *body, const Touched *touched) {
    if (body->form != AS_MODEL)
        draw_temporary(picture, kind, body);
    for (int32_t i = 0; i < touched->count; i++)
        outline_piece(picture, kind, &body->placement, body->geometry, touched->pieces[i]);
}

void body_draw_edges(Picture *picture, const Body *body) {
    const Geometry *geometry = body->geometry;
    if (body->form != AS_MODEL) {
        draw_temporary(picture, SHAPE_LINE, body);
        return;
    }
    for (int32_t i = 0; i < geometry->counts[LUMP_BRUSHES]; i++)
        if (geometry_owner(geometry, LUMP_BRUSHES, i) == body->model)
            outline_piece(picture, SHAPE_LINE, &body->placement, geometry,
                          (Piece){LUMP_BRUSHES, i});
    for (int32_t i = 0; i < geometry->counts[LUMP_SURFACES]; i++)
        if (geometry_owner(geometry, LUMP_SURFACES, i) == body->model)
            outline_grid(picture, &body->placement, geometry, (Piece){LUMP_SURFACES, i});
}
