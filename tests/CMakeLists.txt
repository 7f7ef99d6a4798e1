# Each test_*.c is a cmocka program. Each *.cmake beside it builds fixtures or adds more tests.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support OBJECT ${support_sources})
add_library(urt_for_tests SHARED)
target_link_libraries(urt_for_tests PUBLIC urt_objects cli_layer)
target_include_directories(support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(support PUBLIC urt_for_tests PkgConfig::cmocka)
target_compile_definitions(support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                          BUILD_DIR="${PROJECT_BINARY_DIR}")

# scripts/test runs these on Debian's Unicorn too.
set(emulator_groups filler machine contracts verdicts collision cvars qvm_call bytecode_machine triage)

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE support)
  # Each cmocka test is a CTest test, so that one that lacks its input shows as skipped.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCHALL "cmocka_unit_test[a-z_]*\\([A-Za-z0-9_]+" tests "${text}")
  list(TRANSFORM tests REPLACE ".*\\(" "")
  string(REPLACE "test_" "" group ${name})
  foreach(test IN LISTS tests)
    add_test(NAME ${group}.${test} COMMAND ${name})
    set_tests_properties(${group}.${test} PROPERTIES ENVIRONMENT ONLY_TEST=${test} TIMEOUT 300
                         SKIP_REGULAR_EXPRESSION "SKIPPED" FAIL_REGULAR_EXPRESSION "Running 0 test"
                         LABELS "$<$<IN_LIST:${group},${emulator_groups}>:emulator>")
  endforeach()
endforeach()

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include("${part}")
endforeach()
