// Straight-edged cells whose corners have few different coordinates, around the origin. So planes
// coincide, or differ in a single number, which is what the engine's comparisons turn on.
#include "packs/urt/map/shapes.h"

// The corners of a patch's cells, by row and column.
enum { MOST_CORNERS = 13 };
typedef struct {
    int32_t columns, rows;
    Vector at[MOST_CORNERS][MOST_CORNERS];
} Lattice;

// Makes a row the same as another, but perhaps for one coordinate of one corner.
static void repeat_row(Lattice *lattice, int32_t from, int32_t to, Random *random) {
    memmove(lattice->at[to], lattice->at[from], sizeof lattice->at[0]);
    if (random_one_in(random, 2))
        return;
    Vector *corner = &lattice->at[to][random_below(random, lattice->columns)];
    float miss = random_one_in(random, 4) ? draw_tolerance(random) : draw_sign(random) * 16;
    *corner += vector_on_axis(random_below(random, 3), miss);
}

// A path that is swept along a line, or points that have nothing to do with each other.
static void draw_lattice(Lattice *lattice, Random *random) {
    static const int32_t sizes[][2] = {{2, 2}, {2, 2}, {2, 2}, {2, 2}, {2, 3}, {2, 3},
                                       {2, 4}, {2, 4}, {2, 4}, {2, 5}, {2, 9}, {3, 3},
                                       {3, 4}, {4, 4}, {5, 3}, {9, 2}};
    const int32_t *size = DRAW_FROM(random, sizes);
    int32_t columns = size[0] == 9 ? 4 + (int32_t)random_below(random, 10) : size[0];
    int32_t rows = size[1] == 9 ? 4 + (int32_t)random_below(random, 10) : size[1];
    *lattice = (Lattice){columns, rows};
    int32_t most = 1 + (int32_t)random_below(random, 2);
    Vector sweep = draw_whole_vector(random, 1) * 16;
    bool is_swept = vector_length(sweep) > 0 && random_one_in(random, 2);
    for (int32_t row = 0; row < rows; row++)
        for (int32_t column = 0; column < columns; column++)
            lattice->at[row][column] = is_swept && column ? lattice->at[row][column - 1] + sweep
                                                          : draw_whole_vector(random, most) * 16;
    if (rows > 2 && !random_one_in(random, 3))
        repeat_row(lattice, 0, rows - 1, random);
    if (random_one_in(random, rows > 2 ? 3 : 16)) {
        int32_t row = (int32_t)random_below(random, rows - 1);
        repeat_row(lattice, row, row + 1, random);
    }
}

// A wall, whose plane borders the next cell. That cell reaches as far on the other side of the
// origin, so its bevel there differs from the border only in signs.
static void draw_wall(Lattice *lattice, Random *random) {
    *lattice = (Lattice){2, 3};
    unsigned axis = random_below(random, 3), along = axis + 1 + random_below(random, 2);
    Vector wall = vector_on_axis(axis, 16 * draw_sign(random));
    Vector side = vector_on_axis(along, 16 * draw_sign(random));
    Vector up = vector_cross(wall, side) / 16 * draw_sign(random);
    int32_t far_row = 2 * (int32_t)random_below(random, 2), tip = (int32_t)random_below(random, 2);
    float slope = draw_whole(random, -2, 1) / 2;
    bool is_flat = random_one_in(random, 2); // which gives it four borders, and not three
    for (int32_t column = 0; column < 2; column++, side = -side) {
        lattice->at[2 - far_row][column] = wall + side + up;
        lattice->at[1][column] = wall + side;
        float depth = column == tip ? 2 : draw_whole(random, 1, 3) / 2;
        float height = is_flat ? slope * depth : draw_whole(random, -2, 1);
        lattice->at[far_row][column] =
            wall * (1 - depth) + side * draw_whole(random, 1, 3) / 2 + up * height;
    }
}

// To where floats are coarse, where the engine's first polygon on a plane ends, or where its
// tolerances are as large as a cell.
static Vector draw_scale(Random *random, Vector *shift) {
    static const float scales[] = {1, 1, 1, 0x1p-7F, 0x1p-4F, 512, 1024, 1024, 2048, 0x1p60F};
    Vector scale = (Vector){1, 1, 1} * DRAW_FROM(random, scales);
    if (random_one_in(random, 3))
        scale[random_below(random, 3)] = DRAW_FROM(random, scales);
    if (scale[0] >= 1)
        *shift = draw_whole_vector(random, 4) * 16368;
    return scale;
}

void draw_lattice_patch(Random *random, PlanSurface *patch) {
    Lattice lattice;
    do
        (random_one_in(random, 5) ? draw_wall : draw_lattice)(&lattice, random);
    while ((2 * lattice.columns - 1) * (2 * lattice.rows - 1) > PLAN_MAX_OFFSETS);
    Vector shift = {0},
           scale = random_one_in(random, 4) ? draw_scale(random, &shift) : (Vector){1, 1, 1};
    bool is_rough = random_one_in(random, 3);
    for (int32_t i = 0; i < lattice.rows * lattice.columns; i++) {
        Vector *corner = &lattice.at[i / lattice.columns][i % lattice.columns];
        *corner *= scale;
        if (is_rough)
            *corner += vector_on_axis(random_below(random, 3), draw_tolerance(random));
    }
    bool is_transposed = random_one_in(random, 2);
    int32_t width = 2 * (is_transposed ? lattice.rows : lattice.columns) - 1;
    int32_t height = 2 * (is_transposed ? lattice.columns : lattice.rows) - 1;
    patch->width = width;
    patch->height = height;
    patch->offsets.count = width * height;
    vector_store(patch->origin, shift);
    vector_store(patch->across, (Vector){0});
    vector_store(patch->down, (Vector){0});
    for (int32_t i = 0; i < width * height; i++) {
        int32_t x = is_transposed ? i / width : i % width,
                y = is_transposed ? i % width : i / width;
        const Vector *row = lattice.at[y / 2], *next = lattice.at[(y + 1) / 2];
        vector_store(patch->offsets.items[i].by,
                     (row[x / 2] + row[(x + 1) / 2] + (next[x / 2] + next[(x + 1) / 2])) / 4);
    }
}
