# The library, and the small programs around it: slicefuzz, the workers that `fuzz` starts, and
# AFL++'s custom mutator.
add_library(core SHARED programs/entry.c ${UNICORN_OBJECTS})
set_target_properties(core PROPERTIES OUTPUT_NAME slicefuzz)
target_link_libraries(core PRIVATE ${layer_objects} PUBLIC public_headers)
target_link_options(core PRIVATE LINKER:-Bsymbolic-functions
                    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/programs/library.map")

add_executable(slicefuzz programs/slicefuzz.c)
target_link_libraries(slicefuzz PRIVATE core)
add_dependencies(slicefuzz reference urt)

execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.fuzzer-x86_64.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)

function(add_worker name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  target_link_libraries(${name} PRIVATE core)
  target_link_options(${name} PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/programs/worker.map")
  add_dependencies(slicefuzz ${name})
endfunction()

add_worker(libfuzzer-worker programs/libfuzzer_worker.c)
target_link_libraries(libfuzzer-worker PRIVATE "${libfuzzer}" stdc++)

add_worker(afl-worker programs/afl_worker.c)
add_library(afl-mutator MODULE programs/afl_mutator.c)
target_link_libraries(afl-mutator PRIVATE core)
add_dependencies(afl-worker afl-mutator)

# afl-fuzz has no sanitizer of its own, and the mutator of a sanitized build needs one.
if(SLICEFUZZ_SANITIZE)
  set_source_files_properties(harness/campaign/launch.c PROPERTIES
                              COMPILE_DEFINITIONS "MUTATOR_PRELOAD=\"${asan_runtime}\"")
endif()
