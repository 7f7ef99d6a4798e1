# The reference is a port like any other: a shared library, with edge counters to guide the fuzzers.
file(GLOB reference_sources CONFIGURE_DEPENDS *.c engine/*.c)
add_library(reference MODULE ${reference_sources})
target_compile_options(reference PRIVATE -fsanitize-coverage=inline-8bit-counters -fno-math-errno
                                         -fno-semantic-interposition)
target_link_libraries(reference PRIVATE m)
