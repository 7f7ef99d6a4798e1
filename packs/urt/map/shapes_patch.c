#include "packs/urt/map/shapes.h"

// A patch in the making. Its three directions are at right angles.
typedef struct {
    PlanSurface *patch;
    Random *random;
    Vector across, down, up;
} Sheet;

static void set_size(const Sheet *sheet, int32_t width, int32_t height, int32_t offset_count) {
    sheet->patch->width = width;
    sheet->patch->height = height;
    sheet->patch->offsets.count = offset_count;
    memset(sheet->patch->offsets.items, 0, offset_count * sizeof(PlanOffset));
}

static void move_point(const Sheet *sheet, int32_t index, Vector by) {
    float *offset = sheet->patch->offsets.items[index].by;
    vector_store(offset, vector_of(offset) + by);
}

static int32_t draw_side(Random *random) {
    static const int32_t sides[] = {3, 3, 3, 3, 5, 5, 7, 9};
    return DRAW_FROM(random, sides);
}

// The engine halves a curve whose control point is 32 units or more off its chord.
static float draw_bulge(Random *random) {
    static const float bulges[] = {32, 32, 0x1.fffffep4F, 40, 48, 64, 100, 128};
    return DRAW_FROM(random, bulges) * draw_sign(random);
}

static void make_flat(const Sheet *sheet) {
    set_size(sheet, draw_side(sheet->random), draw_side(sheet->random), 0);
}

static void make_arch(const Sheet *sheet) {
    int32_t width = random_one_in(sheet->random, 4) ? 5 : 3;
    set_size(sheet, width, draw_side(sheet->random), width);
    for (int32_t i = 1; i < width; i += 2)
        move_point(sheet, i, sheet->up * draw_bulge(sheet->random));
}

static void make_dome(const Sheet *sheet) {
    set_size(sheet, 3, 3, 9);
    move_point(sheet, (int32_t)random_below(sheet->random, 9),
               sheet->up * draw_bulge(sheet->random));
}

// Its points are moved too little for any curve to be halved.
static void make_crumpled(const Sheet *sheet) {
    int32_t width = draw_side(sheet->random), height = random_one_in(sheet->random, 4) ? 5 : 3;
    set_size(sheet, width, height, width * height);
    bool only_up = random_one_in(sheet->random, 2);
    for (int32_t i = 0; i < width * height; i++)
        move_point(sheet, i,
                   only_up ? sheet->up * draw_whole(sheet->random, -3, 3) * 4
                           : draw_whole_vector(sheet->random, 10));
}

static void make_nearly_flat(const Sheet *sheet) {
    int32_t width = draw_side(sheet->random), height = draw_side(sheet->random);
    set_size(sheet, width, height, width * height);
    for (int32_t i = 0; i < width * height; i++) {
        move_point(sheet, i, sheet->up * draw_tolerance(sheet->random));
        if (random_one_in(sheet->random, 4))
            move_point(sheet, i, draw_direction(sheet->random) * draw_tolerance(sheet->random));
    }
}

// Of a square around the origin, whose corners are control points.
static Vector around(int32_t index, Vector first, Vector second) {
    static const float ring[] = {1, 1, 0, -1, -1, -1, 0, 1};
    return first * ring[index % 8] + second * ring[(index + 6) % 8];
}

// A tube, or a cone, whose last column or row is its first again, or nearly so.
static void make_closed(const Sheet *sheet) {
    Random *random = sheet->random;
    PlanSurface *patch = sheet->patch;
    bool by_rows = random_one_in(random, 2), is_cone = random_one_in(random, 4);
    set_size(sheet, by_rows ? 3 : 9, by_rows ? 9 : 3, 27);
    vector_store(by_rows ? patch->down : patch->across, (Vector){0});
    Vector side = by_rows ? sheet->down : sheet->across;
    float radius = draw_whole(random, 1, 6) * 8, turn = draw_sign(random);
    for (int32_t i = 0; i < 27; i++) {
        int32_t step = by_rows ? i / 3 : i % 9, ring = by_rows ? i % 3 : i / 9;
        move_point(sheet, i,
                   around(step, side, sheet->up * turn) *
                       (is_cone ? radius * (float)ring / 2 : radius));
    }
    if (random_one_in(random, 2))
        move_point(sheet, random_one_in(random, 2) ? 0 : 26,
                   vector_on_axis(random_below(random, 3), draw_tolerance(random)));
}

// Moves points onto or next to others, which leaves triangles, rows or columns without area.
static void collapse(const Sheet *sheet) {
    Random *random = sheet->random;
    PlanSurface *patch = sheet->patch;
    int32_t width = patch->width, height = patch->height, count = width * height;
    for (int32_t i = (int32_t)patch->offsets.count; i < count; i++)
        patch->offsets.items[i] =
            patch->offsets.count ? patch->offsets.items[i % patch->offsets.count] : (PlanOffset){0};
    patch->offsets.count = count;
    // Only every other control point is on the patch.
    int32_t column = 2 * (int32_t)random_below(random, width / 2 + 1);
    int32_t row = 2 * (int32_t)random_below(random, height / 2 + 1);
    uint32_t choice = random_below(random, 5);
    Vector miss = vector_on_axis(random_below(random, 3), draw_tolerance(random));
    for (int32_t i = 0; i < count; i++) {
        int32_t x = i % width, y = i / width;
        bool near_column = abs(x - column) <= 2, near_row = abs(y - row) <= 2;
        const bool moves[] = {near_column, near_row, near_column && y == row,
                              near_row && x == column, near_column && near_row};
        int32_t onto = (choice == 0 ? y : row) * width + (choice == 1 ? x : column);
        if (moves[choice] && onto != i)
            move_point(sheet, i,
                       plan_patch_point(patch, width, onto) - plan_patch_point(patch, width, i) +
                           miss);
    }
}

// At the engine's limits: of control points, of the world's size, or of facets and planes.
static void make_extreme(const Sheet *sheet) {
    Random *random = sheet->random;
    PlanSurface *patch = sheet->patch;
    uint32_t choice = random_below(random, 16);
    set_size(sheet, 3, 3, 0);
    if (choice < 6) {
        static const float places[] = {65535, 65400, 65600, 100000};
        patch->origin[random_below(random, 3)] = DRAW_FROM(random, places) * draw_sign(random);
    } else if (choice < 12) {
        Vector step = sheet->across * draw_whole(random, 32766, 32769) * draw_sign(random);
        vector_store(patch->origin, -step);
        vector_store(patch->across, step);
    } else if (choice < 15) { // all its points are in one place, which is quick
        set_size(sheet, choice == 12 ? 3 : 129, choice == 12 ? 129 : 7, 0);
        vector_store(choice == 12 ? patch->down : patch->across, (Vector){0});
    } else {
        set_size(sheet, 3, 3, 9);
        vector_store(patch->across, sheet->across * 16384);
        vector_store(patch->down, sheet->down * 16384);
        move_point(sheet, 4, random_one_in(random, 2) ? sheet->up * 9000 : sheet->across * 9000);
    }
}

void draw_patch_shape(Random *random, PlanSurface *patch) {
    patch->type = PLAN_PATCH;
    if (random_one_in(random, 2)) {
        draw_lattice_patch(random, patch);
        return;
    }
    unsigned axis = random_below(random, 3), other = axis + 1 + random_below(random, 2);
    Sheet sheet = {patch, random, vector_on_axis(axis, draw_sign(random)),
                   vector_on_axis(other, draw_sign(random))};
    if (random_one_in(random, 2)) {
        sheet.across = draw_direction(random);
        Vector down = vector_cross(sheet.across,
                                   random_one_in(random, 2) ? sheet.down : draw_direction(random));
        sheet.down = vector_length(down) > 0 ? vector_unit(down) : sheet.down;
    }
    sheet.up = vector_cross(sheet.across, sheet.down);
    vector_store(patch->origin, draw_whole_vector(random, 8) * 8);
    vector_store(patch->across, sheet.across * draw_whole(random, 1, 6) * 8);
    vector_store(patch->down, sheet.down * draw_whole(random, 1, 6) * 8 +
                                  sheet.across * (random_one_in(random, 4) ? 12.0F : 0.0F));
    static void (*const makers[])(const Sheet *) = {make_flat,     make_flat,   make_arch,
                                                    make_arch,     make_dome,   make_crumpled,
                                                    make_crumpled, make_closed, make_nearly_flat};
    if (random_one_in(random, 16)) {
        make_extreme(&sheet);
        return;
    }
    DRAW_FROM(random, makers)(&sheet);
    if (random_one_in(random, 4))
        collapse(&sheet);
}
