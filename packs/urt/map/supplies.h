// What the collision code asks of the rest of the engine: a file, memory and cvars. Addresses are
// the side's own.
#pragma once

#include "packs/urt/map/file.h"
#include "packs/urt/sides.h"

enum { HUNK_BYTES = 100 << 20, ZONE_MOST_FREE = 64 };

// Each flips those bits of the default that the side gives the cvar, so a wrong default shows.
typedef struct {
    int32_t no_areas, no_curves;
    int32_t no_player_curve_clip;
    int32_t no_debug_surface; // r_debugSurfaceUpdate, which should change no result
} MapCvars;

enum { MAP_CVAR_COUNT = sizeof(MapCvars) / sizeof(int32_t) };

extern const Field map_cvar_fields[];

typedef enum { NAME_USUAL, NAME_OTHER, NAME_LONG, NAME_EMPTY, NAME_NULL } FileName;

typedef struct {
    uint32_t string, value, integer;
} CvarOffsets;

typedef struct {
    Record hunk; // of HUNK_BYTES
    Record cvars, names, checksum;
    CvarOffsets offsets;
    int32_t defaults[MAP_CVAR_COUNT], flipped[MAP_CVAR_COUNT];
    size_t used, saved; // of the hunk: now, and in the side's saved state
    uint64_t free_blocks[ZONE_MOST_FREE];
    unsigned free_count;
    MapFile file;
    uint64_t given_file;
    unsigned reads, frees; // of files, since the caller set them to 0
    char name_read[128];
} Supplies;

void supplies_init(Supplies *supplies, Record hunk, CvarOffsets offsets);
// Takes back all that was given since the side's state was saved.
void supplies_rewind(Supplies *supplies);
void supplies_set_cvars(Supplies *supplies, const MapCvars *cvars);
uint64_t supplies_name(const Supplies *supplies, FileName name);

// Zeros. Its address is 0 if the hunk is full, and so is that of each of the following.
Record supplies_allocate(Supplies *supplies, int64_t size);
uint64_t supplies_zone_allocate(Supplies *supplies, int32_t size);
void supplies_zone_free(Supplies *supplies, uint64_t block);
uint64_t supplies_read_file(Supplies *supplies, const char *name); // or if there is no file
void supplies_free_file(Supplies *supplies, uint64_t bytes);
uint64_t supplies_cvar(Supplies *supplies, const char *name, const char *default_string,
                       uint64_t default_address);

// For a request that got 0.
void supplies_give_up(Observation *seen);
