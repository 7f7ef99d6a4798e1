// Sizes of the engine's records, and the offsets of their fields.
#pragma once

#include "slicefuzz/image.h"

enum {
    LAYOUT_SECTOR_ROOM = 64, // sv_worldSectors has room for this many
    LAYOUT_STATE_GAME = 2,   // sv.state while a map runs
};

// A row has a field's record and name, its usual offset in 64-bit and in 32-bit builds, and any of:
//
//   BY(function)           That function's code must mention the offset; fit.c checks it.
//   OFTEN_BY(function)     Likewise, in several instructions, so that no one fault takes it away.
//   IN(type, member)       The field is that member of a type of the port's; fields.h copies it.
//   BYTE_IN(type, member)  Likewise, but the engine has only its low byte.
//
// A record with a BY starts with its size.
// clang-format off
#define LAYOUT_TABLE(RECORD, FIELD)                                                                \
  RECORD(entity,                                                                                   \
    FIELD(entity, size, 0x204, 0x204)                                                              \
    FIELD(entity, number, 0, 0, IN(sf_entity, number), IN(sf_box_entity, number))                  \
    FIELD(entity, model, 0xa0, 0xa0, IN(sf_entity, model))                                         \
    FIELD(entity, solid, 0xb0, 0xb0, BY(SV_LinkEntity), IN(sf_link, solid))                        \
    FIELD(entity, linked, 0x1a0, 0x1a0, BY(SV_LinkEntity), BY(SV_UnlinkEntity),                    \
          IN(sf_link, linked))                                                                     \
    FIELD(entity, link_count, 0x1a4, 0x1a4, BY(SV_LinkEntity), IN(sf_link, link_count))            \
    FIELD(entity, flags, 0x1a8, 0x1a8, IN(sf_entity, flags))                                       \
    FIELD(entity, brush_model, 0x1b0, 0x1b0, BY(SV_LinkEntity), BY(SV_ClipMoveToEntities),         \
          IN(sf_entity, brush_model))                                                              \
    FIELD(entity, mins, 0x1b4, 0x1b4, BY(SV_LinkEntity), IN(sf_entity, mins),                      \
          IN(sf_box_entity, mins))                                                                 \
    FIELD(entity, maxs, 0x1c0, 0x1c0, BY(SV_LinkEntity), IN(sf_entity, maxs),                      \
          IN(sf_box_entity, maxs))                                                                 \
    FIELD(entity, contents, 0x1cc, 0x1cc, BY(SV_LinkEntity), BY(SV_ClipMoveToEntities),            \
          IN(sf_entity, contents))                                                                 \
    FIELD(entity, absmin, 0x1d0, 0x1d0, BY(SV_LinkEntity), BY(SV_AreaEntities_r),                  \
          IN(sf_link, absmin))                                                                     \
    FIELD(entity, absmax, 0x1dc, 0x1dc, BY(SV_LinkEntity), BY(SV_AreaEntities_r),                  \
          IN(sf_link, absmax))                                                                     \
    FIELD(entity, origin, 0x1e8, 0x1e8, BY(SV_LinkEntity), BY(SV_ClipMoveToEntities),              \
          IN(sf_entity, origin), IN(sf_box_entity, origin))                                        \
    FIELD(entity, angles, 0x1f4, 0x1f4, BY(SV_LinkEntity), BY(SV_ClipMoveToEntities),              \
          IN(sf_entity, angles))                                                                   \
    FIELD(entity, owner, 0x200, 0x200, BY(SV_ClipMoveToEntities), IN(sf_entity, owner)))           \
  RECORD(server_entity,                                                                            \
    FIELD(server_entity, size, 0x138, 0x12c)                                                       \
    FIELD(server_entity, sector, 0, 0)                                                             \
    FIELD(server_entity, next, 0x8, 0x4, OFTEN_BY(SV_UnlinkEntity))                                \
    FIELD(server_entity, cluster_count, 0xe0, 0xd8, OFTEN_BY(SV_LinkEntity),                       \
          IN(sf_link, cluster_count))                                                              \
    FIELD(server_entity, clusters, 0xe4, 0xdc, BY(SV_LinkEntity), IN(sf_link, clusters))           \
    FIELD(server_entity, last_cluster, 0x124, 0x11c, BY(SV_LinkEntity),                            \
          IN(sf_link, last_cluster))                                                               \
    FIELD(server_entity, area, 0x128, 0x120, OFTEN_BY(SV_LinkEntity), IN(sf_link, area))           \
    FIELD(server_entity, area2, 0x12c, 0x124, OFTEN_BY(SV_LinkEntity), IN(sf_link, area2)))        \
  RECORD(sector,                                                                                   \
    FIELD(sector, size, 0x20, 0x14)                                                                \
    FIELD(sector, axis, 0, 0, IN(sf_sector, axis))                                                 \
    FIELD(sector, distance, 0x4, 0x4, IN(sf_sector, distance))                                     \
    FIELD(sector, children, 0x8, 0x8)                                                              \
    FIELD(sector, entities, 0x18, 0x10, BY(SV_UnlinkEntity), BY(SV_AreaEntities_r)))               \
  RECORD(clip, /* mins, maxs and start are pointers */                                             \
    FIELD(clip, size, 0x80, 0x74)                                                                  \
    FIELD(clip, box_mins, 0, 0, IN(sf_move, box_mins))                                             \
    FIELD(clip, box_maxs, 0xc, 0xc, IN(sf_move, box_maxs))                                         \
    FIELD(clip, mins, 0x18, 0x18, BY(SV_ClipMoveToEntities))                                       \
    FIELD(clip, maxs, 0x20, 0x1c, BY(SV_ClipMoveToEntities))                                       \
    FIELD(clip, start, 0x28, 0x20, BY(SV_ClipMoveToEntities))                                      \
    FIELD(clip, end, 0x30, 0x24, BY(SV_ClipMoveToEntities), IN(sf_move, end))                      \
    FIELD(clip, trace, 0x3c, 0x30, BY(SV_ClipMoveToEntities))                                      \
    FIELD(clip, pass, 0x74, 0x68, BY(SV_ClipMoveToEntities), IN(sf_move, pass))                    \
    FIELD(clip, mask, 0x78, 0x6c, BY(SV_ClipMoveToEntities), IN(sf_move, mask))                    \
    FIELD(clip, capsule, 0x7c, 0x70, BY(SV_ClipMoveToEntities), IN(sf_move, capsule)))             \
  RECORD(leaf_list,                                                                                \
    FIELD(leaf_list, size, 0x40, 0x30)                                                             \
    FIELD(leaf_list, count, 0, 0, IN(sf_leaf_list, count))                                         \
    FIELD(leaf_list, capacity, 0x4, 0x4, BY(CM_StoreLeafs), IN(sf_leaf_list, capacity))            \
    FIELD(leaf_list, overflowed, 0x8, 0x8, BY(CM_StoreLeafs), IN(sf_leaf_list, overflowed))        \
    FIELD(leaf_list, list, 0x10, 0xc, BY(CM_StoreLeafs))                                           \
    FIELD(leaf_list, bounds, 0x18, 0x10)                                                           \
    FIELD(leaf_list, last_leaf, 0x30, 0x28, BY(CM_StoreLeafs), IN(sf_leaf_list, last_leaf))        \
    FIELD(leaf_list, callback, 0x38, 0x2c))                                                        \
  RECORD(leaf,                                                                                     \
    FIELD(leaf, size, 0x18, 0x18)                                                                  \
    FIELD(leaf, cluster, 0, 0, IN(sf_leaf, cluster))                                               \
    FIELD(leaf, area, 0x4, 0x4, BY(CM_LeafArea), IN(sf_leaf, area)))                               \
  RECORD(node,                                                                                     \
    FIELD(node, size, 0x10, 0xc)                                                                   \
    FIELD(node, plane, 0, 0)                                                                       \
    FIELD(node, children, 0x8, 0x4, IN(sf_node, children)))                                        \
  RECORD(plane,                                                                                    \
    FIELD(plane, size, 0x14, 0x14)                                                                 \
    FIELD(plane, normal, 0, 0, IN(sf_plane, normal))                                               \
    FIELD(plane, distance, 0xc, 0xc, IN(sf_plane, distance))                                       \
    FIELD(plane, type, 0x10, 0x10, BYTE_IN(sf_plane, type))                                        \
    FIELD(plane, sign_bits, 0x11, 0x11, BYTE_IN(sf_plane, sign_bits)))                             \
  RECORD(model,                                                                                    \
    FIELD(model, size, 0x30, 0x30)                                                                 \
    FIELD(model, mins, 0, 0, IN(sf_box, mins))                                                     \
    FIELD(model, maxs, 0xc, 0xc, IN(sf_box, maxs)))                                                \
  RECORD(cm,                                                                                       \
    FIELD(cm, nodes, 0x78, 0x5c)                                                                   \
    FIELD(cm, leaf_count, 0x80, 0x60)                                                              \
    FIELD(cm, leafs, 0x88, 0x64)                                                                   \
    FIELD(cm, model_count, 0xb0, 0x78)                                                             \
    FIELD(cm, models, 0xb8, 0x7c)                                                                  \
    FIELD(cm, check_count, 0x11c, 0xb8))                                                           \
  RECORD(sv,                                                                                       \
    FIELD(sv, state, 0, 0)                                                                         \
    FIELD(sv, server_entities, 0x2828, 0x1424)                                                     \
    FIELD(sv, game_entities, 0x50830, 0x4c428)                                                     \
    FIELD(sv, game_entity_size, 0x50838, 0x4c42c))                                                 \
  RECORD(cvar,                                                                                     \
    FIELD(cvar, size, 0x48, 0x2c)                                                                  \
    FIELD(cvar, name, 0, 0)                                                                        \
    FIELD(cvar, string, 0x8, 0x4, BY(Cvar_Update), BY(Cvar_Get), BY(Cvar_Set2))                    \
    FIELD(cvar, reset_string, 0x10, 0x8, BY(Cvar_Get))                                             \
    FIELD(cvar, latched_string, 0x18, 0xc, BY(Cvar_Get), BY(Cvar_Set2))                            \
    FIELD(cvar, flags, 0x20, 0x10, BY(Cvar_Get), BY(Cvar_Set2), IN(sf_cvar_state, flags))          \
    FIELD(cvar, modified, 0x24, 0x14, BY(Cvar_Get), BY(Cvar_Set2), IN(sf_cvar_state, modified))    \
    FIELD(cvar, modification_count, 0x28, 0x18, BY(Cvar_Update), BY(Cvar_Set2),                    \
          IN(sf_cvar, modification_count), IN(sf_cvar_state, modification_count))                  \
    FIELD(cvar, value, 0x2c, 0x1c, BY(Cvar_Update), BY(Cvar_Get), BY(Cvar_Set2),                   \
          IN(sf_cvar, value), IN(sf_cvar_state, value))                                            \
    FIELD(cvar, integer, 0x30, 0x20, BY(Cvar_Update), BY(Cvar_Get), BY(Cvar_Set2),                 \
          IN(sf_cvar, integer), IN(sf_cvar_state, integer))                                        \
    FIELD(cvar, next, 0x38, 0x24)                                                                  \
    FIELD(cvar, hash_next, 0x40, 0x28)                                                             \
    FIELD(cvar, hash_table_size, 0x800, 0x400))                                                    \
  RECORD(vm, /* places: of each instruction in the prepared code; instruction_count: 0 if absent */\
    FIELD(vm, size, 0x110, 0xe0)                                                                   \
    FIELD(vm, stack, 0, 0)                                                                         \
    FIELD(vm, system_call, 0x8, 0x4)                                                               \
    FIELD(vm, code_size, 0x78, 0x60)                                                               \
    FIELD(vm, places, 0x80, 0x64)                                                                  \
    FIELD(vm, place_size, 0x4, 0x4)                                                                \
    FIELD(vm, instruction_count, 0, 0)                                                             \
    FIELD(vm, memory, 0x90, 0x6c)                                                                  \
    FIELD(vm, memory_mask, 0x98, 0x70))
// clang-format on

#define LAYOUT_STRUCT(record, ...)                                                                 \
    struct {                                                                                       \
        __VA_ARGS__                                                                                \
    } record;
#define LAYOUT_MEMBER(record, field, ...) uint32_t field;

typedef struct {
    const char *family;        // "Urban Terror", "ioquake3" or "Quake3e"
    bool has_later_cvar_rules; // of Cvar_Get and Cvar_Set2; a cvar's links are unknown then
    LAYOUT_TABLE(LAYOUT_STRUCT, LAYOUT_MEMBER)
} Layout;

// What is expected of the family that `image` belongs to, until layout_read has seen its code.
Layout layout_usual(const Image *image);
