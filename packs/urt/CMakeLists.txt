# The built-in pack. It sees the public headers, the port's header and its own, and no others.
set(view "${CMAKE_CURRENT_BINARY_DIR}/view")
file(MAKE_DIRECTORY "${view}/packs")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${view}/packs/urt" SYMBOLIC)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)

file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
set(guest_files targets/clip_lanes.c targets/clip_loop.c targets/cvar_table.c
                targets/leaf_metadata.c targets/snapshot_guest.c map/side_guest.c
                qvm/interpreter_guest.c)
list(TRANSFORM guest_files PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
add_guest_program(urt EMBEDDED_IN pack.c
                  FILES ${guest_files} ${headers} "${PROJECT_SOURCE_DIR}/reference/slicefuzz_port.h"
                  FLAGS "-I${view}" "-I${PROJECT_SOURCE_DIR}/reference")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "_guest\\.c$")
add_library(urt_objects OBJECT ${sources})
target_include_directories(urt_objects PUBLIC "${view}" "${PROJECT_SOURCE_DIR}/reference")
target_compile_options(urt_objects PRIVATE -fno-semantic-interposition -fno-strict-aliasing -fno-plt)
target_link_libraries(urt_objects PUBLIC public_headers PkgConfig::libzip)

add_library(urt MODULE)
target_link_libraries(urt PRIVATE urt_objects core)
target_link_options(urt PRIVATE ${no_undefined}
                                "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
