// What side.c shares with the files for each side.
#pragma once

#include "packs/urt/map/side.h"

void map_side_init(MapSide *side, const MapScript *script, Observation *seen, const Assets *assets);
void map_side_clear(MapSide *side);

// Loads the real map, if it is to last. Then the caller saves the state.
void map_side_set_up(MapSide *side);
void map_side_run(MapSide *side, const void *input);

bool map_side_call_port(MapSide *side, uint64_t function, const uint64_t *arguments, size_t count);
