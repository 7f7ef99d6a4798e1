// SPDX-License-Identifier: MIT
// The engine's own functions, as the map targets call them: map-load, box-trace, visibility,
// server-trace and snapshot.
//
// A port exports them under these names, and keeps its map in its own structures. Real code needs
// neither this header nor a version function. A case that calls a function which the port lacks is
// declined.
#ifndef SLICEFUZZ_ENGINE_H
#define SLICEFUZZ_ENGINE_H

#include "slicefuzz_port.h"

#ifdef __cplusplus
extern "C" {
#endif

// Returns SLICEFUZZ_PORT_VERSION. Only a port with slicefuzz_port_version() needs it, to show that
// these functions are real, and no stubs of an adapter's.
uint32_t slicefuzz_engine_version(void);

// ---- What slicefuzz supplies. A port may leave these undefined; its own do not run. ----

// The start of the engine's cvar_t.
typedef struct {
    const char *name, *string, *default_string, *latched_string;
    int32_t flags, modified, modification_count;
    float value;
    int32_t integer;
} sf_engine_cvar;

// Gives the case's map and returns its size; or gives null and returns -1.
int32_t FS_ReadFile(const char *name, void **bytes);
void FS_FreeFile(void *bytes);

// Both give zeros. Their use is not compared, and malloc() will do as well.
void *Hunk_Alloc(int32_t size, int32_t end);
void *Z_Malloc(int32_t size);
void Z_Free(void *block);

// The case sets cm_noAreas, cm_noCurves, cm_playerCurveClip and r_debugSurfaceUpdate, once the
// map is loaded too.
sf_engine_cvar *Cvar_Get(const char *name, const char *default_string, int32_t flags);

__attribute__((format(printf, 1, 2))) void Com_Printf(const char *format, ...);
__attribute__((format(printf, 1, 2))) void Com_DPrintf(const char *format, ...);
// It ends the case, with longjmp().
__attribute__((format(printf, 2, 3), noreturn)) void Com_Error(int32_t code, const char *format,
                                                               ...);

// ---- map-load ----

void CM_LoadMap(const char *name, int32_t is_client, int32_t *checksum);
int32_t CM_NumClusters(void);
int32_t CM_NumInlineModels(void);
const char *CM_EntityString(void);
int32_t CM_InlineModel(int32_t number);
void CM_ModelBounds(int32_t model, float *mins, float *maxs);
int32_t CM_LeafArea(int32_t leaf);
int32_t CM_LeafCluster(int32_t leaf);

// ---- box-trace ----

enum { SF_CAPSULE_MODEL = 254, SF_BOX_MODEL = 255 };

int32_t CM_TempBoxModel(const float *mins, const float *maxs, int32_t capsule);
int32_t CM_PointContents(const float *point, int32_t model);
int32_t CM_TransformedPointContents(const float *point, int32_t model, const float *origin,
                                    const float *angles);

// In both, `mins` and `maxs` may be null.
void CM_BoxTrace(sf_trace *result, const float *start, const float *end, const float *mins,
                 const float *maxs, int32_t model, int32_t mask, int32_t capsule);
void CM_TransformedBoxTrace(sf_trace *result, const float *start, const float *end,
                            const float *mins, const float *maxs, int32_t model, int32_t mask,
                            const float *origin, const float *angles, int32_t capsule);

// ---- visibility ----

int32_t CM_PointLeafnum(const float *point);
const uint8_t *CM_ClusterPVS(int32_t cluster);
void CM_AdjustAreaPortalState(int32_t area, int32_t other_area, int32_t open);
int32_t CM_AreasConnected(int32_t area, int32_t other_area);
int32_t CM_WriteAreaBits(uint8_t *bits, int32_t area);
int32_t SV_inPVS(const float *point, const float *other_point);

// ---- server-trace and snapshot ----

// Of an entity, with SF_FLAG_CAPSULE. The two for one client, and the mask, are in `single_client`.
enum {
    SF_FLAG_NO_CLIENT = 0x1,
    SF_FLAG_CLIENT_MASK = 0x2,
    SF_FLAG_BROADCAST = 0x20,
    SF_FLAG_PORTAL = 0x40,
    SF_FLAG_SINGLE_CLIENT = 0x100,
    SF_FLAG_NOT_SINGLE_CLIENT = 0x800
};

// The game's record of an entity, sharedEntity_t. Only the named members are used.
typedef struct {
    int32_t number, unused_0[22];
    float state_origin[3], portal_origin[3];
    int32_t unused_1[11], model, unused_2[3], solid, unused_3[6], portal_range;
    int32_t unused_4[52];
    int32_t linked, link_count, flags, single_client, brush_model;
    float mins[3], maxs[3];
    int32_t contents;
    float absmin[3], absmax[3], origin[3], angles[3];
    int32_t owner;
} sf_game_entity;

// The start of the engine's server_t. A port's may go on as it likes, or be left undefined.
typedef struct {
    int32_t state, unused[5], snapshot_counter;
} sf_server;
extern sf_server sv;

// `entities` has room for each entity that a later call names, whatever the count.
void SV_LocateGameData(sf_game_entity *entities, int32_t count, int32_t entity_size, void *clients,
                       int32_t client_size);
void SV_ClearWorld(void);
void SV_LinkEntity(sf_game_entity *entity);
void SV_UnlinkEntity(sf_game_entity *entity);
int32_t SV_AreaEntities(const float *mins, const float *maxs, int32_t *numbers, int32_t capacity);
void SV_Trace(sf_trace *result, const float *start, const float *mins, const float *maxs,
              const float *end, int32_t pass, int32_t mask, int32_t capsule);
int32_t SV_PointContents(const float *point, int32_t pass);

// The start of the engine's clientSnapshot_t.
typedef struct {
    int32_t area_byte_count;
    uint8_t area_bits[32];
    int32_t unused[35], client;
} sf_frame;

typedef struct {
    int32_t count, numbers[SF_MAX_ENTITIES];
} sf_visible_entities;

void SV_AddEntitiesVisibleFromPoint(const float *origin, sf_frame *frame,
                                    sf_visible_entities *visible, int32_t is_portal);

#ifdef __cplusplus
}
#endif

#endif
