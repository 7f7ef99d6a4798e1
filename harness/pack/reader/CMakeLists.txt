# The libclang that belongs to the compiler, whose own headers (stdint.h and the like) it needs.
execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-resource-dir
                OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
find_path(CLANG_INCLUDE_DIR clang-c/Index.h HINTS "${resources}/../../../include" REQUIRED)
find_library(CLANG_LIBRARY clang HINTS "${resources}/../.." REQUIRED)

add_executable(pack-reader main.c notes.c shapes.c)
set_target_properties(pack-reader PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_include_directories(pack-reader PRIVATE "${CMAKE_BINARY_DIR}/layers/pack")
target_include_directories(pack-reader SYSTEM PRIVATE "${CLANG_INCLUDE_DIR}")
target_compile_definitions(pack-reader PRIVATE CLANG_RESOURCES="${resources}")
target_link_libraries(pack-reader PRIVATE PkgConfig::libraries "${CLANG_LIBRARY}")
add_dependencies(slicefuzz pack-reader)
