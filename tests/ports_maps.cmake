# Ports of the map targets.
set(fault_map_margin "engine/trace_brush.c|fraction_at_gap(gaps, CLIP_MARGIN)|fraction_at_gap(gaps, 0.03125)")
set(fault_map_tie "engine/trace_brush.c|if (fraction > entry)|if (fraction >= entry)")
set(fault_map_chords "engine/patch_grid.c|>= 16)|>= 8)")
set(fault_map_portal "engine/areas.c|*portals_between(other_area, area) += open ? 1 : -1@|")
set(fault_map_checksum "engine/md4.c|rest < BLOCK_SIZE - LENGTH_SIZE|rest <= BLOCK_SIZE - LENGTH_SIZE")
set(fault_map_default "engine/load.c|\"cm_playerCurveClip\", \"1\"|\"cm_playerCurveClip\", \"0\"")
set(fault_map_nan "engine/trace_brush.c|if (gaps.start > 0)|if (!(gaps.start <= 0))")
foreach(fault default margin tie chords portal checksum nan)
  add_faulty_port(map_${fault} map_${fault})
endforeach()

# As real collision code is: no version function, and nothing of the server's.
set(engine "$<FILTER:$<TARGET_OBJECTS:reference>,INCLUDE,/engine/[^/]*\\.o>")
add_library(port_collision_alone MODULE "${PROJECT_SOURCE_DIR}/reference/box_on_plane.c"
            "$<FILTER:${engine},EXCLUDE,/engine/(version|snapshot|server_)>")
set_target_properties(port_collision_alone PROPERTIES C_VISIBILITY_PRESET hidden
                                                      EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(port_collision_alone PRIVATE m)
