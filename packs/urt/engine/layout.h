// Sizes of the engine's records, and the offsets of their fields.
#pragma once

#include "slicefuzz/image.h"

enum {
    LAYOUT_SECTOR_ROOM = 64, // sv_worldSectors has room for this many
    LAYOUT_STATE_GAME = 2,   // sv.state while a map runs
};

typedef struct {
    const char *family; // "Urban Terror", "ioquake3" or "Quake3e"
    struct {
        uint32_t size, number, model, solid, linked, link_count, flags, brush_model, mins, maxs,
            contents, absmin, absmax, origin, angles, owner;
    } entity;
    struct {
        uint32_t size, sector, next, cluster_count, clusters, last_cluster, area, area2;
    } server_entity;
    struct {
        uint32_t size, axis, distance, children, entities;
    } sector;
    struct {
        uint32_t size, box_mins, box_maxs, mins, maxs, start, end, trace, pass, mask, capsule;
    } clip; // mins, maxs and start are pointers
    struct {
        uint32_t size, count, capacity, overflowed, list, bounds, last_leaf, callback;
    } leaf_list;
    struct {
        uint32_t size, cluster, area;
    } leaf;
    struct {
        uint32_t size, plane, children;
    } node;
    struct {
        uint32_t size, normal, distance, type, sign_bits;
    } plane;
    struct {
        uint32_t size, mins, maxs;
    } model;
    struct {
        uint32_t nodes, leaf_count, leafs, model_count, models, check_count;
    } cm;
    struct {
        uint32_t state, server_entities, game_entities, game_entity_size;
    } sv;
    struct {
        uint32_t size, name, string, reset_string, latched_string, flags, modified,
            modification_count, value, integer, next, hash_next, hash_table_size;
        bool has_later_rules; // of Cvar_Get and Cvar_Set2; the links above do not hold then
    } cvar;
    struct {
        uint32_t size, stack, system_call, code_size, places, place_size, instruction_count, memory,
            memory_mask;
    } vm; // `places` has each instruction's place in the prepared code; a count at 0 means none
} Layout;

// What is expected of the family that `image` belongs to, until layout_read has seen its code.
Layout layout_usual(const Image *image);
