# The port of bench/declared, which docs/benchmarks.md compares with the built-in targets.
add_library(declared_port MODULE "${PROJECT_SOURCE_DIR}/bench/declared/port.c"
                                 "${PROJECT_SOURCE_DIR}/reference/box_on_plane.c")
target_include_directories(declared_port PRIVATE "${PROJECT_SOURCE_DIR}/include"
                                                 "${PROJECT_SOURCE_DIR}/reference")
target_compile_options(declared_port PRIVATE -ffp-contract=off -fno-semantic-interposition)
