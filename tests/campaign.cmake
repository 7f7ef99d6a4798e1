add_test(NAME test_cluster COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test_cluster.sh"
                                   $<TARGET_FILE:slicefuzz> $<TARGET_FILE:port_capacity>
                                   $<TARGET_FILE:port_tie>)
set_tests_properties(test_cluster PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
