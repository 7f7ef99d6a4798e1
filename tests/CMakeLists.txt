# Each test_*.c is a cmocka program. Each *.cmake beside it builds fixtures or adds more tests.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${support_sources})
target_link_libraries(support PUBLIC core PkgConfig::cmocka)
target_compile_definitions(support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                          BUILD_DIR="${PROJECT_BINARY_DIR}")

file(GLOB programs CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE support)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
  include("${part}")
endforeach()
