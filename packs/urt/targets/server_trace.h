// What the files of the server-trace target share.
#pragma once

#include "packs/urt/targets/game.h"

typedef struct {
    float start[3], end[3];
    sf_box box;
    int32_t null_box; // a NullBox
    int32_t pass, mask, capsule;
} ServerMove;

typedef struct {
    float point[3];
    int32_t pass;
} ServerPoint;

typedef enum { SERVER_TRACE, SERVER_CONTENTS, SERVER_CHANGE } ServerStepKind;

typedef struct {
    int32_t kind; // a ServerStepKind, which says which of the rest counts
    ServerMove trace;
    ServerPoint contents;
    GameChange change;
} ServerStep;

typedef struct {
    GameCase game;
    LIST(ServerStep, GAME_MAX_STEPS) steps;
} ServerTraceCase;

void server_trace_aim(void *input, Mutator *mutator);

// `first_event` is the first of its TRACE_EVENTS.
void server_trace_draw(Picture *picture, const Divergence *divergence, uint32_t first_event);
