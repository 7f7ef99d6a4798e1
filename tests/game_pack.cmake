# The game and the port of examples/game-pack, and a port of some of Invasion's functions.
add_executable(announcer_game fixtures/announcer_game.c)
target_link_libraries(announcer_game PRIVATE urt_for_tests)
add_custom_command(OUTPUT announcer.qvm COMMAND announcer_game announcer.qvm >announcer.txt
                   DEPENDS announcer_game BYPRODUCTS announcer.txt)
add_custom_target(announcer ALL DEPENDS announcer.qvm)

add_library(game_port MODULE "${PROJECT_SOURCE_DIR}/examples/game-pack/port.c")
add_library(invasion_port MODULE fixtures/invasion/port.c)
foreach(port IN ITEMS game_port invasion_port)
  target_include_directories(${port} PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_compile_definitions(${port} PRIVATE _GNU_SOURCE)
  target_compile_options(${port} PRIVATE -fno-inline)
  target_link_libraries(${port} PRIVATE m)
endforeach()
add_dependencies(test_game_packs announcer game_port invasion_port)
