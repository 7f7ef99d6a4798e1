cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  set(CMAKE_C_COMPILER clang)
endif()
project(slicefuzz VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Differential fuzzer for ports of the Urban Terror engine")

option(SLICEFUZZ_SANITIZE "Build with ASan and UBSan" OFF)
option(SLICEFUZZ_WERROR "Treat warnings as errors" OFF)
include(CTest)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(warnings -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
             -Wno-missing-field-initializers $<$<BOOL:${SLICEFUZZ_WERROR}>:-Werror>)
add_compile_options(${warnings} -ffp-contract=off -gdwarf-4)
add_link_options(-fuse-ld=lld)
if(SLICEFUZZ_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# The build tree has the installed layout, so the program finds its parts in one way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/slicefuzz")

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET glib-2.0>=2.70 jansson libelf libzip)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
include(cmake/Unicorn.cmake)
include(cmake/Guest.cmake)
add_subdirectory(reference)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS emu/*.c harness/*.c)
list(FILTER core_sources EXCLUDE REGEX "/guest/[^/]*$|_main\\.c$|_plugin\\.c$")
add_library(core SHARED ${core_sources} ${UNICORN_OBJECTS} $<TARGET_OBJECTS:host_services>)
set_target_properties(core PROPERTIES OUTPUT_NAME slicefuzz)
target_include_directories(core PUBLIC . reference)
target_compile_definitions(core PUBLIC _GNU_SOURCE SLICEFUZZ_VERSION="${PROJECT_VERSION}")
target_compile_options(core PRIVATE -fno-semantic-interposition -fno-strict-aliasing)
target_link_libraries(core PUBLIC PkgConfig::libraries ${ZYDIS_LIBRARY} unicorn m)
target_link_options(core PRIVATE LINKER:-Bsymbolic-functions)

foreach(sanitizer asan ubsan_standalone)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.${sanitizer}-x86_64.so
                  OUTPUT_VARIABLE ${sanitizer}_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
set_source_files_properties(harness/run/port.c PROPERTIES COMPILE_DEFINITIONS
  "CLANG_ASAN_RUNTIME=\"${asan_runtime}\";CLANG_UBSAN_RUNTIME=\"${ubsan_standalone_runtime}\"")

add_executable(slicefuzz harness/cli/slicefuzz_main.c)
target_link_libraries(slicefuzz PRIVATE core)
add_dependencies(slicefuzz reference)
include(cmake/Workers.cmake OPTIONAL)

set(data "${CMAKE_BINARY_DIR}/share/slicefuzz")
file(MAKE_DIRECTORY "${data}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/corpus" "${data}/corpus" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/crashes/known" "${data}/known" SYMBOLIC)

include(cmake/Install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
