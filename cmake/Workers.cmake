# The programs that `slicefuzz fuzz` starts, and AFL++'s custom mutator.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libclang_rt.fuzzer-x86_64.a
                OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)

function(add_worker name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  target_link_libraries(${name} PRIVATE core)
  target_link_options(${name} PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/harness/explore/worker.map")
  add_dependencies(slicefuzz ${name})
endfunction()

add_worker(libfuzzer-worker harness/explore/libfuzzer_main.c)
target_link_libraries(libfuzzer-worker PRIVATE "${libfuzzer}" stdc++)

add_worker(afl-worker harness/explore/afl_main.c)
add_library(afl-mutator MODULE harness/explore/afl_plugin.c)
target_link_libraries(afl-mutator PRIVATE core)
add_dependencies(afl-worker afl-mutator)

# afl-fuzz has no sanitizer of its own, and the mutator of a sanitized build needs one.
if(SLICEFUZZ_SANITIZE)
  set_source_files_properties(harness/campaign/launch.c PROPERTIES
                              COMPILE_DEFINITIONS "MUTATOR_PRELOAD=\"${asan_runtime}\"")
endif()
