// SPDX-License-Identifier: MIT
#include "bsp_file.h"

#include <string.h>

enum { BSP_VERSION = 46, NAME_SIZE = 64 };
enum { CVAR_ARCHIVE = 0x1, CVAR_CHEAT = 0x200 };

// What a server has loaded, for a client in the same process to share.
static struct {
    char name[NAME_SIZE]; // cut short, so that a longer one never matches
    int32_t checksum;
} loaded;

void CM_LoadMap(const char *name, int32_t is_client, int32_t *checksum) {
    if (!name || !name[0])
        Com_Error(SF_ERROR_DROP, "CM_LoadMap: NULL name");
    Map empty = {0};
    empty.no_areas = Cvar_Get("cm_noAreas", "0", CVAR_CHEAT);
    empty.no_curves = Cvar_Get("cm_noCurves", "0", CVAR_CHEAT);
    empty.player_curve_clip = Cvar_Get("cm_playerCurveClip", "1", CVAR_ARCHIVE | CVAR_CHEAT);
    Com_DPrintf("CM_LoadMap( %s, %i )\n", name, is_client);
    if (is_client && strcmp(name, loaded.name) == 0) {
        *checksum = loaded.checksum;
        return;
    }
    map = empty;
    loaded.name[0] = 0;

    void *bytes;
    int32_t size = FS_ReadFile(name, &bytes);
    if (!bytes)
        Com_Error(SF_ERROR_DROP, "Couldn't load %s", name);
    BspFile file = {bytes, size};
    *checksum = loaded.checksum = bsp_checksum(&file);
    int32_t version = bsp_version(&file);
    if (version != BSP_VERSION)
        Com_Error(SF_ERROR_DROP, "CM_LoadMap: %s has wrong version number (%i should be %i)", name,
                  version, BSP_VERSION);
    bsp_load_lumps(&file);
    FS_FreeFile(bytes);

    if (map.side_count < 0 || map.leaf_brush_count < 0)
        undefined("puts its temporary box before an array of the map");
    temporary_model_reset();
    group_areas();
    if (!is_client)
        strncpy(loaded.name, name, NAME_SIZE - 1);
}
