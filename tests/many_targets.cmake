# The pack of test_many_targets.
add_library(many_targets MODULE fixtures/many_targets.c)
target_link_libraries(many_targets PRIVATE public_headers)
target_compile_definitions(many_targets PRIVATE BUILT_IN_PACK_FILE="$<TARGET_FILE:urt>")
add_dependencies(test_many_targets many_targets slicefuzz port_last_leaf)
