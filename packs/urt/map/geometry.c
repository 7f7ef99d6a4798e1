#include "packs/urt/map/geometry.h"

Geometry geometry_of(const void *bytes, size_t size) {
    Geometry geometry = {0};
    IbspHeader header;
    if (size < sizeof header)
        return geometry;
    memcpy(&header, bytes, sizeof header);
    for (Lump lump = 0; lump < LUMP_COUNT; lump++) {
        size_t offset = MIN(header.lumps[lump].offset, size);
        size_t count = MIN(header.lumps[lump].size, size - offset) / lump_stride(lump);
        geometry.lumps[lump] = (const uint8_t *)bytes + offset;
        geometry.counts[lump] = (int32_t)MIN(count, INT32_MAX);
    }
    return geometry;
}

bool geometry_record(const Geometry *geometry, Lump lump, int64_t index, void *record) {
    size_t stride = lump_stride(lump);
    bool exists = index >= 0 && index < geometry->counts[lump];
    if (exists)
        memcpy(record, geometry->lumps[lump] + index * stride, stride);
    else
        memset(record, 0, stride);
    return exists;
}

int32_t geometry_owner(const Geometry *geometry, Lump lump, int32_t index) {
    IbspModel model;
    for (int32_t number = 1; geometry_record(geometry, LUMP_MODELS, number, &model); number++) {
        IbspRange range = lump == LUMP_BRUSHES ? model.brushes : model.surfaces;
        if (index >= range.first && (int64_t)index - range.first < range.count)
            return number;
    }
    return 0;
}

void geometry_axes(const float angles[3], Vector axes[3]) {
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = vector_on_axis(axis, 1);
    // Yaw about z, then pitch about the new y, then roll about the new x.
    static const int angle_about[] = {2, 0, 1};
    for (int axis = 2; axis >= 0; axis--) {
        float radians = angles[angle_about[axis]] * (float)(G_PI / 180);
        if (radians == 0)
            continue;
        float sine = sinf(radians), cosine = cosf(radians);
        Vector first = axes[(axis + 1) % 3], second = axes[(axis + 2) % 3];
        axes[(axis + 1) % 3] = first * cosine + second * sine;
        axes[(axis + 2) % 3] = second * cosine - first * sine;
    }
}

// ---- Brushes ----

static bool read_side(const Geometry *geometry, int64_t index, IbspPlane *plane, int32_t *flags) {
    IbspSide side;
    IbspShader shader;
    if (!geometry_record(geometry, LUMP_SIDES, index, &side))
        return false;
    geometry_record(geometry, LUMP_SHADERS, side.shader, &shader);
    *flags = shader.surface_flags;
    return geometry_record(geometry, LUMP_PLANES, side.plane, plane);
}

bool geometry_brush(const Geometry *geometry, int32_t index, BrushShape *brush) {
    IbspBrush record;
    IbspShader shader;
    if (!geometry_record(geometry, LUMP_BRUSHES, index, &record))
        return false;
    geometry_record(geometry, LUMP_SHADERS, record.shader, &shader);
    brush->contents = shader.contents;
    brush->side_count = CLAMP(record.sides.count, 0, SHAPE_MAX_SIDES);
    for (int32_t i = 0; i < MAX(brush->side_count, AXIAL_SIDES); i++)
        if (!read_side(geometry, (int64_t)record.sides.first + i, &brush->planes[i],
                       &brush->flags[i]))
            return false;
    for (int axis = 0; axis < 3; axis++) {
        brush->bounds.mins[axis] = -brush->planes[2 * axis].distance;
        brush->bounds.maxs[axis] = brush->planes[2 * axis + 1].distance;
    }
    return true;
}

// A face starts far larger than any map, so floats would leave its corners too rough.
typedef struct {
    int32_t count;
    struct Corner {
        double at[3];
        int32_t neighbour;
    } corners[FACE_MAX_CORNERS];
} Polygon;

static const double reach = 1 << 18, thickness = 1e-6;

static double dot(const float normal[3], const double point[3]) {
    return normal[0] * point[0] + normal[1] * point[1] + normal[2] * point[2];
}

// A square, as seen along the axis that is nearest to the normal.
static void cover_plane(Polygon *polygon, const IbspPlane *plane) {
    const float *normal = plane->normal;
    unsigned axis = vector_main_axis(vector_of(normal));
    polygon->count = 4;
    for (int i = 0; i < 4; i++) {
        struct Corner *corner = &polygon->corners[i];
        *corner = (struct Corner){.neighbour = -1};
        corner->at[(axis + 1) % 3] = i == 1 || i == 2 ? reach : -reach;
        corner->at[(axis + 2) % 3] = (i >= 2) == (normal[axis] > 0) ? reach : -reach;
        corner->at[axis] = (plane->distance - dot(normal, corner->at)) / normal[axis];
    }
}

static void add_corner(Polygon *polygon, const double at[3], int32_t neighbour) {
    if (polygon->count < FACE_MAX_CORNERS)
        polygon->corners[polygon->count++] = (struct Corner){{at[0], at[1], at[2]}, neighbour};
}

// Keeps what is behind the plane. Returns false, and leaves `kept` alone, if that is all of it.
static bool cut(const Polygon *whole, const IbspPlane *plane, int32_t side, Polygon *kept) {
    double heights[FACE_MAX_CORNERS];
    bool is_cut = false;
    for (int32_t i = 0; i < whole->count; i++) {
        double height = dot(plane->normal, whole->corners[i].at) - plane->distance;
        heights[i] = fabs(height) > thickness ? height : 0;
        is_cut |= heights[i] > 0;
    }
    if (!is_cut)
        return false;
    kept->count = 0;
    for (int32_t i = 0; i < whole->count; i++) {
        int32_t next = i + 1 < whole->count ? i + 1 : 0;
        const struct Corner *from = &whole->corners[i], *to = &whole->corners[next];
        if (heights[i] <= 0)
            add_corner(kept, from->at,
                       heights[i] == 0 && heights[next] > 0 ? side : from->neighbour);
        if (!(heights[i] * heights[next] < 0))
            continue;
        double at[3], fraction = heights[i] / (heights[i] - heights[next]);
        for (int axis = 0; axis < 3; axis++)
            at[axis] = from->at[axis] + (to->at[axis] - from->at[axis]) * fraction;
        add_corner(kept, at, heights[i] < 0 ? side : from->neighbour);
    }
    return true;
}

bool geometry_face(const BrushShape *brush, int32_t side, Face *face) {
    Polygon polygons[2];
    int current = 0;
    cover_plane(&polygons[current], &brush->planes[side]);
    for (int32_t other = 0; other < brush->side_count; other++)
        if (other != side &&
            cut(&polygons[current], &brush->planes[other], other, &polygons[!current]))
            current = !current;
    const Polygon *polygon = &polygons[current];
    face->count = 0;
    for (int32_t i = 0; i < polygon->count; i++) {
        Vector corner = {0};
        for (int axis = 0; axis < 3; axis++) {
            double at = polygon->corners[i].at[axis];
            if (!(fabs(at) <= 4 * reach))
                return false;
            corner[axis] = fabs(at) > thickness ? (float)at : 0;
        }
        face->corners[i] = corner;
        face->neighbours[i] = polygon->corners[i].neighbour;
    }
    face->count = polygon->count < 3 ? 0 : polygon->count;
    return face->count;
}

// ---- Patches ----

static Mesh *mesh_new(int32_t width, int32_t height, int32_t contents, int32_t flags) {
    Mesh *mesh = g_malloc(sizeof *mesh + sizeof(Vector) * width * height);
    *mesh = (Mesh){width, height, contents, flags};
    return mesh;
}

static bool is_patch_side(int32_t points) {
    return points >= 3 && points <= IBSP_MAX_PATCH_SIDE && points % 2;
}

Mesh *geometry_patch(const Geometry *geometry, int32_t index) {
    IbspSurface surface;
    IbspShader shader;
    geometry_record(geometry, LUMP_SURFACES, index, &surface);
    if (surface.type != SURFACE_PATCH || !is_patch_side(surface.width) ||
        !is_patch_side(surface.height) || surface.width * surface.height > IBSP_MAX_PATCH_POINTS)
        return NULL;
    geometry_record(geometry, LUMP_SHADERS, surface.shader, &shader);
    g_autofree Mesh *mesh =
        mesh_new(surface.width, surface.height, shader.contents, shader.surface_flags);
    for (int32_t i = 0; i < surface.width * surface.height; i++) {
        IbspVertex vertex;
        if (!geometry_record(geometry, LUMP_VERTICES, (int64_t)surface.vertices.first + i, &vertex))
            return NULL;
        mesh->points[i] = vector_of(vertex.point);
    }
    return g_steal_pointer(&mesh);
}

// It halves a curve until each part is within 16 units of its chord. A half is a quarter as far.
int32_t curve_chords(Vector start, Vector control, Vector end) {
    float bulge = vector_length(control * 2 - start - end) / 4;
    int32_t chords = 1;
    while (chords < IBSP_MAX_PATCH_SIDE - 1 && bulge >= (float)(16 * chords * chords))
        chords *= 2;
    return chords;
}

// Replaces the curves of each row with chords, and swaps rows and columns.
static Mesh *flatten_and_transpose(const Mesh *mesh) {
    int32_t curves = mesh->width / 2, chords[IBSP_MAX_PATCH_SIDE / 2], total = 0;
    for (int32_t curve = 0; curve < curves; curve++) {
        int32_t most = 1, room = IBSP_MAX_PATCH_SIDE - total - (curves - curve);
        for (int32_t row = 0; row < mesh->height; row++) {
            const Vector *points = &mesh->points[row * mesh->width + 2 * curve];
            int32_t wanted = curve_chords(points[0], points[1], points[2]);
            most = MAX(most, wanted);
        }
        total += chords[curve] = MIN(most, room);
    }
    Mesh *flat = mesh_new(mesh->height, total + 1, mesh->contents, mesh->flags);
    Vector *out = flat->points;
    for (int32_t curve = 0; curve < curves; curve++)
        for (int32_t chord = 0; chord < chords[curve]; chord++)
            for (int32_t row = 0; row < mesh->height; row++) {
                const Vector *points = &mesh->points[row * mesh->width + 2 * curve];
                float along = (float)chord / (float)chords[curve];
                *out++ = vector_between(vector_between(points[0], points[1], along),
                                        vector_between(points[1], points[2], along), along);
            }
    for (int32_t row = 1; row <= mesh->height; row++)
        *out++ = mesh->points[row * mesh->width - 1];
    return flat;
}

Mesh *mesh_tessellate(const Mesh *control) {
    g_autofree Mesh *half_done = flatten_and_transpose(control);
    return flatten_and_transpose(half_done);
}

void mesh_triangle(const Mesh *mesh, int32_t column, int32_t row, bool is_second,
                   Vector corners[3]) {
    const Vector *first = &mesh->points[row * mesh->width + column], *below = first + mesh->width;
    corners[0] = is_second ? below[1] : first[0];
    corners[1] = is_second ? first[1] : below[0];
    corners[2] = is_second ? first[0] : below[1];
}
