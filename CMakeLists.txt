cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  set(CMAKE_C_COMPILER clang)
endif()
project(slicefuzz VERSION 0.6.0 LANGUAGES C
        DESCRIPTION "Differential fuzzer for ports of x86 executables and libraries")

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
else()
  set(no_undefined LINKER:--no-undefined) # a sanitizer's runtime is in the program
endif()

# The build tree has the installed layout, so the program finds its parts in one way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/slicefuzz")

find_package(PkgConfig REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET glib-2.0>=2.70 jansson)
pkg_check_modules(libelf REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
include(cmake/Unicorn.cmake)
include(cmake/Guest.cmake)
include(cmake/Layers.cmake)
add_subdirectory(reference)

add_library(public_headers INTERFACE)
target_include_directories(public_headers INTERFACE include)
target_compile_definitions(public_headers INTERFACE _GNU_SOURCE SLICEFUZZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(public_headers INTERFACE PkgConfig::libraries ${ZYDIS_LIBRARY} m)

add_layer(emu PkgConfig::libelf pthread)
target_sources(emu_layer PRIVATE ${UNICORN_OBJECTS})
foreach(layer base schema run pack finding explore campaign evidence corpus report cli)
  add_layer(harness/${layer})
endforeach()
add_layer(bench)
foreach(layer emu bench) # only these are compiled again for another Unicorn
  target_include_directories(${layer}_objects SYSTEM PRIVATE "${UNICORN_INCLUDE_DIR}")
endforeach()
target_link_libraries(run_objects PUBLIC PkgConfig::libdw)

file(GLOB guest_files CONFIGURE_DEPENDS emu/machine/enter.S harness/run/guest/*)
add_guest_program(core EMBEDDED_IN harness/run/guest_program.c FILES ${guest_files}
                  FLAGS "-I${PROJECT_SOURCE_DIR}")
set_source_files_properties(harness/pack/load.c PROPERTIES COMPILE_DEFINITIONS
                            BUILT_IN_PACK="lib/slicefuzz/liburt.so")
list(TRANSFORM libraries_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE hooks_options)
list(JOIN hooks_options " " hooks_options)
set_source_files_properties(harness/pack/hooks.c PROPERTIES COMPILE_DEFINITIONS
                            HOOKS_INCLUDE_OPTIONS="${hooks_options}")

foreach(sanitizer asan ubsan_standalone)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.${sanitizer}-x86_64.so
                  OUTPUT_VARIABLE ${sanitizer}_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
set_source_files_properties(harness/run/port.c PROPERTIES COMPILE_DEFINITIONS
  "CLANG_ASAN_RUNTIME=\"${asan_runtime}\";CLANG_UBSAN_RUNTIME=\"${ubsan_standalone_runtime}\"")

add_subdirectory(packs/urt)
include(cmake/Programs.cmake)
add_subdirectory(harness/pack/reader)

set(data "${CMAKE_BINARY_DIR}/share/slicefuzz")
file(MAKE_DIRECTORY "${data}")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include" "${CMAKE_BINARY_DIR}/include" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/corpus" "${data}/corpus" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/crashes/known" "${data}/known" SYMBOLIC)

include(cmake/Install.cmake)

if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
