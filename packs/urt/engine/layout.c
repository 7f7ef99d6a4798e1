#include "packs/urt/engine/layout.h"

#include "slicefuzz/code_search.h"

// clang-format off
#define SHARED_BY_ALL                                                                              \
    .family = "Urban Terror",                                                                      \
    .entity = {.size = 0x204, .number = 0, .model = 0xa0, .solid = 0xb0, .linked = 0x1a0,          \
               .link_count = 0x1a4, .flags = 0x1a8, .brush_model = 0x1b0, .mins = 0x1b4,           \
               .maxs = 0x1c0, .contents = 0x1cc, .absmin = 0x1d0, .absmax = 0x1dc,                 \
               .origin = 0x1e8, .angles = 0x1f4, .owner = 0x200},                                  \
    .plane = {.size = 0x14, .normal = 0, .distance = 0xc, .type = 0x10, .sign_bits = 0x11},        \
    .model = {.size = 0x30, .mins = 0, .maxs = 0xc},                                               \
    .leaf = {.size = 0x18, .cluster = 0, .area = 4}

static const Layout WIDE = {
    SHARED_BY_ALL,
    .server_entity = {.size = 0x138, .sector = 0, .next = 8, .cluster_count = 0xe0,
                      .clusters = 0xe4, .last_cluster = 0x124, .area = 0x128, .area2 = 0x12c},
    .sector = {.size = 0x20, .axis = 0, .distance = 4, .children = 8, .entities = 0x18},
    .clip = {.size = 0x80, .box_mins = 0, .box_maxs = 0xc, .mins = 0x18, .maxs = 0x20,
             .start = 0x28, .end = 0x30, .trace = 0x3c, .pass = 0x74, .mask = 0x78,
             .capsule = 0x7c},
    .leaf_list = {.size = 0x40, .count = 0, .capacity = 4, .overflowed = 8, .list = 0x10,
                  .bounds = 0x18, .last_leaf = 0x30, .callback = 0x38},
    .node = {.size = 0x10, .plane = 0, .children = 8},
    .cm = {.nodes = 0x78, .leaf_count = 0x80, .leafs = 0x88, .model_count = 0xb0, .models = 0xb8,
           .check_count = 0x11c},
    .sv = {.state = 0, .server_entities = 0x2828, .game_entities = 0x50830,
           .game_entity_size = 0x50838},
    .cvar = {.size = 0x48, .name = 0, .string = 8, .reset_string = 0x10, .latched_string = 0x18,
             .flags = 0x20, .modified = 0x24, .modification_count = 0x28, .value = 0x2c,
             .integer = 0x30, .next = 0x38, .hash_next = 0x40, .hash_table_size = 0x800},
    .vm = {.size = 0x110, .stack = 0, .system_call = 8, .code_size = 0x78, .places = 0x80,
           .place_size = 4, .memory = 0x90, .memory_mask = 0x98},
};

static const Layout NARROW = {
    SHARED_BY_ALL,
    .server_entity = {.size = 0x12c, .sector = 0, .next = 4, .cluster_count = 0xd8,
                      .clusters = 0xdc, .last_cluster = 0x11c, .area = 0x120, .area2 = 0x124},
    .sector = {.size = 0x14, .axis = 0, .distance = 4, .children = 8, .entities = 0x10},
    .clip = {.size = 0x74, .box_mins = 0, .box_maxs = 0xc, .mins = 0x18, .maxs = 0x1c,
             .start = 0x20, .end = 0x24, .trace = 0x30, .pass = 0x68, .mask = 0x6c,
             .capsule = 0x70},
    .leaf_list = {.size = 0x30, .count = 0, .capacity = 4, .overflowed = 8, .list = 0xc,
                  .bounds = 0x10, .last_leaf = 0x28, .callback = 0x2c},
    .node = {.size = 0xc, .plane = 0, .children = 4},
    .cm = {.nodes = 0x5c, .leaf_count = 0x60, .leafs = 0x64, .model_count = 0x78, .models = 0x7c,
           .check_count = 0xb8},
    .sv = {.state = 0, .server_entities = 0x1424, .game_entities = 0x4c428,
           .game_entity_size = 0x4c42c},
    .cvar = {.size = 0x2c, .name = 0, .string = 4, .reset_string = 8, .latched_string = 0xc,
             .flags = 0x10, .modified = 0x14, .modification_count = 0x18, .value = 0x1c,
             .integer = 0x20, .next = 0x24, .hash_next = 0x28, .hash_table_size = 0x400},
    .vm = {.size = 0xe0, .stack = 0, .system_call = 4, .code_size = 0x60, .places = 0x64,
           .place_size = 4, .memory = 0x6c, .memory_mask = 0x70},
};
// clang-format on

static bool has_text(const Image *image, const char *text) {
    g_autoptr(GArray) matches = sf_code_find_text(image, text);
    return matches->len > 0;
}

Layout layout_usual(const Image *image) {
    Layout layout = image->pointer_size == 4 ? NARROW : WIDE;
    if (has_text(image, "Unsetting CVAR_ROM")) {
        layout.family = has_text(image, "Q3 1.32e") ? "Quake3e" : "ioquake3";
        layout.cvar.size = image->pointer_size == 4 ? 0x4c : 0x78;
        layout.cvar.has_later_rules = true;
        layout.vm.place_size = image->pointer_size;
    }
    return layout;
}
