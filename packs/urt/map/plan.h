// The map of a case: a file that the case names, or a small one that it describes. Any values
// describe a sound file, and the defaults the smallest. See docs/maps.md.
#pragma once

#include "packs/urt/asset/bsp_format.h"
#include "packs/urt/asset/map_name.h"
#include "packs/urt/map/vector.h"

enum {
    PLAN_MAX_BRUSHES = 24,
    PLAN_MAX_BRUSH_PLANES = 18,
    PLAN_MAX_SURFACES = 20,
    PLAN_MAX_OFFSETS = 81,
    PLAN_MAX_SPLITS = 32,
    PLAN_MAX_NODES = BSP_MAX_DEPTH, // splits and their copies; any more are left out
    PLAN_MAX_SUBMODELS = 8,
    PLAN_MAX_EMPTY_MODELS = 260,
    PLAN_MAX_CLUSTERS = 256,
    PLAN_MAX_AREAS = 256,
    PLAN_MAX_VISIBILITY_WORDS = 64,
    PLAN_MAX_ENTITY_TEXT = 64,
};

// Which leafs list a brush or surface of the world: those that its box touches, once or twice; all;
// none; or only one, wherever that is, which shows whether a trace has reached it.
typedef enum {
    LISTED_TOUCHING,
    LISTED_TWICE,
    LISTED_EVERYWHERE,
    LISTED_NOWHERE,
    LISTED_IN_ONE
} Listing;

typedef struct {
    sf_box box;                                    // its first six sides
    LIST(IbspPlane, PLAN_MAX_BRUSH_PLANES) planes; // the rest, facing out
    int32_t contents;
    int32_t flags;         // side n has the surface flags `flags` + n
    int32_t model;         // 0 for the world, or n for the nth of `submodels`; it wraps
    int32_t listing, leaf; // a Listing, and the leaf of LISTED_IN_ONE, which wraps
    int32_t omitted_sides; // its count leaves out this many of the last
    int32_t negated_count; // its count has a minus sign, which the loader lets pass
} PlanBrush;

typedef struct {
    float by[3];
} PlanOffset;

typedef enum { PLAN_PATCH, PLAN_PLANAR, PLAN_TRIANGLES, PLAN_FLARE, PLAN_BAD } PlanSurfaceType;

// The control point in column x and row y is origin + x * across + y * down, moved by the next of
// the offsets. Those go row by row, and repeat.
typedef struct {
    int32_t type;          // a PlanSurfaceType. Only patches collide.
    int32_t width, height; // see plan_patch_size()
    float origin[3], across[3], down[3];
    LIST(PlanOffset, PLAN_MAX_OFFSETS) offsets;
    int32_t contents, flags, model, listing, leaf; // as a brush's
} PlanSurface;

enum { AXIS_OBLIQUE = 3 };

// A node that takes the place of a leaf of the tree so far, so any list of them is a tree. Its back
// keeps that leaf's number, and its front is a new leaf.
typedef struct {
    int32_t place;   // which leaf, counted back: 0 is the front of the node before, and it wraps
    int32_t axis;    // or AXIS_OBLIQUE
    float normal[3]; // if it is oblique
    float distance;
    sf_leaf front, back;
    int32_t copies; // each splits the front of the last, `step` further on, with the next cluster
    float step;
} PlanSplit;

// What makes a small map as large as a real one. None of it changes the shape of a solid.
typedef struct {
    // Records that nothing uses, before the map's own. The root stays the first node.
    int32_t shaders, planes, nodes, leafs, leaf_surfaces, leaf_brushes, brushes, sides, vertices,
        surfaces;
    int32_t clusters;     // is added to each leaf's, as `first_cluster` is
    int32_t last_area;    // unless it is 0, one more unused leaf has it
    int32_t entity_bytes; // the entity string repeats until it is this long
    int32_t brush_sides;  // that lie far outside each brush, after its first six
    // Far away. Each submodel has them first, and so does each leaf that lists others of the kind.
    int32_t far_brushes, far_patches;
} MapBulk;

// The first member of a case.
typedef struct {
    MapName file; // if it is not empty, the rest does not count
    LIST(PlanBrush, PLAN_MAX_BRUSHES) brushes;
    LIST(PlanSurface, PLAN_MAX_SURFACES) surfaces;
    LIST(PlanSplit, PLAN_MAX_SPLITS) splits; // with none, all is leaf 0, in cluster 0 and area 0
    int32_t reversed;                        // leafs list their brushes and surfaces last first
    sf_box bounds;                           // of the world
    int32_t empty_models;                    // these come between the world and `submodels`
    LIST(sf_box, PLAN_MAX_SUBMODELS) submodels;
    // The matrix of clusters that see each other. Row n starts with word n, and the words
    // repeat. With none, the map has no visibility.
    LIST(uint32_t, PLAN_MAX_VISIBILITY_WORDS) visibility;
    int32_t extra_clusters, row_padding; // rows that no leaf has; bytes that no cluster has
    int32_t first_cluster;               // is added to each leaf's, unless that is -1
    TEXT(PLAN_MAX_ENTITY_TEXT) entities;
    MapBulk bulk; // a case has this field among its last
} MapPlan;

extern const Field map_plan_fields[], map_bulk_fields[];
#define MAP_BULK_FIELD                                                                             \
    { SCALAR(MapPlan, bulk, RECORD), .members = map_bulk_fields, .is_scale = true }

// For a Target whose case starts with a MapPlan.
const char *map_plan_constrain(void *input);
void map_plan_bind(void *input, const Assets *assets);
char *map_plan_lacks(const void *input, const Assets *assets);
void map_plan_thin(void *input, Random *random);

// Draws some of those members of the bulk. NULL ends their names.
void map_plan_enlarge(MapPlan *plan, Mutator *mutator, const char *const *members);

// Those members for a target that walks the tree, that tests solids, and that looks at visibility.
#define BULK_OF_TREE "planes", "nodes", "leafs"
#define BULK_OF_SOLIDS                                                                             \
    "shaders", "leaf_surfaces", "leaf_brushes", "brushes", "sides", "vertices", "surfaces",        \
        "brush_sides", "far_brushes", "far_patches"
#define BULK_OF_VISIBILITY "clusters", "last_area"
#define BULK_MEMBERS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Leaves the smallest map, and `file` as it is.
void map_plan_clear(MapPlan *plan);

// The real map that the case runs on, or NULL if it has none or names another.
const Bsp *map_plan_file(const MapPlan *plan, const Assets *assets);

// Replaces the contents of `file` with the map that the plan describes.
void map_write(const MapPlan *plan, GByteArray *file);

// ---- What the fields come to ----

typedef struct {
    int32_t node_count, leaf_count, cluster_count, area_count;
    IbspPlane planes[PLAN_MAX_NODES]; // of each node
    int32_t children[PLAN_MAX_NODES][2];
    sf_leaf leafs[PLAN_MAX_NODES + 1];
} PlanTree;

IbspPlane plan_split_plane(const PlanSplit *split, int32_t copy);
void plan_tree(const MapPlan *plan, PlanTree *tree);

// An even size stands for the next odd one. Rows beyond the engine's limit of points are left out.
void plan_patch_size(const PlanSurface *patch, int32_t *width, int32_t *height);
Vector plan_patch_point(const PlanSurface *patch, int32_t width, int32_t index);

// As a target's replace_made_nans(), for patches so large that their planes overflow.
bool map_plan_replace_overflows(void *input, const Assets *assets, float number);

// ---- Damage to a map's bytes ----

typedef enum {
    DAMAGE_WORD,   // of a record of a lump
    DAMAGE_SIZE,   // of a lump
    DAMAGE_OFFSET, // likewise
    DAMAGE_PATCH_WIDTH,
    DAMAGE_PATCH_HEIGHT,
    DAMAGE_MAGIC,
    DAMAGE_VERSION,
    DAMAGE_FILE_SIZE, // which can only fall
} DamagedPart;

typedef struct {
    int32_t part;         // a DamagedPart
    int32_t lump;         // a Lump
    int32_t record, word; // both wrap, so -1 is the last. For a patch's size, only patches count.
    int32_t adds, value;  // the value is added to what is there, or replaces it
} Damage;

enum { MAX_DAMAGES = 6 };

// In a case: {SCALAR(Case, damage, RECORD), .members = map_damage_fields}
typedef struct {
    LIST(Damage, MAX_DAMAGES) changes;
} MapDamage;

extern const Field map_damage_fields[];

// Makes the changes in order. One whose place is not in the file does nothing.
void map_damage_apply(const MapDamage *damage, GByteArray *file);

// The bytes that a case stands for. `damage` may be NULL.
GByteArray *map_damaged_file(const MapPlan *plan, const Assets *assets, const MapDamage *damage);

// As a target's replace_made_nans(), for those that the damage writes.
bool map_damage_replace_nans(const MapPlan *plan, const Assets *assets, MapDamage *damage,
                             float number);
