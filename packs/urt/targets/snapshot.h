// What the files of the snapshot target share.
#pragma once

#include "packs/urt/targets/game.h"

// One call of SV_AddEntitiesVisibleFromPoint.
typedef struct {
    float origin[3];
    int32_t client;
    int32_t listed;    // the count that the list starts with
    int32_t continues; // the last one's snapshot: the counter stays, and so do the area bits
    int32_t is_portal;
} SnapshotLook;

typedef struct {
    int32_t area, other_area, open;
} SnapshotPortal;

typedef enum { SNAPSHOT_LOOK, SNAPSHOT_PORTAL, SNAPSHOT_CHANGE } SnapshotStepKind;

typedef struct {
    int32_t kind; // a SnapshotStepKind, which says which of the rest counts
    SnapshotLook look;
    SnapshotPortal portal;
    GameChange change;
} SnapshotStep;

typedef struct {
    GameCase game;
    int32_t counter; // of snapshots, before the first look
    LIST(SnapshotStep, GAME_MAX_STEPS) steps;
} SnapshotCase;

void snapshot_aim(void *input, Mutator *mutator);
