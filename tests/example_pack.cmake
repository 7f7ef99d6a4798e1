# The port of examples/engine-pack. test_example_pack.c also builds it with faults.
file(GLOB example_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/engine-pack/port/*.c")
add_library(example_port MODULE ${example_sources})
target_include_directories(example_port PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(example_port PRIVATE m)
add_dependencies(test_example_pack example_port)
