# Links the guest code of emu/, harness/guest/ and the targets into one program per architecture.
file(GLOB guest_sources CONFIGURE_DEPENDS emu/guest/*.S harness/guest/*.c harness/targets/*.c)
list(FILTER guest_sources EXCLUDE REGEX "/list\\.c$")
file(GLOB guest_headers CONFIGURE_DEPENDS emu/guest/*.h harness/guest/*.h harness/targets/*.h
     include/slicefuzz/observation.h include/slicefuzz/schema.h reference/slicefuzz_port.h)

# No SSE in i386 code and no vectors anywhere: Unicorn runs plain loads and stores fastest.
set(guest_flags -std=c11 -O2 -DGUEST -ffreestanding -fno-pic -fno-stack-protector -fno-math-errno
    -fno-strict-aliasing -fno-vectorize -fno-slp-vectorize -fno-asynchronous-unwind-tables
    -fomit-frame-pointer ${warnings} -Wno-missing-prototypes "-I${PROJECT_SOURCE_DIR}"
    "-I${PROJECT_SOURCE_DIR}/reference")
foreach(architecture x86_64 i386)
  set(program "${CMAKE_BINARY_DIR}/guest_${architecture}.elf")
  add_custom_command(
    OUTPUT "${program}"
    COMMAND "${CMAKE_C_COMPILER}" --target=${architecture}-linux-gnu ${guest_flags} ${guest_sources}
            -nostdlib -static -fuse-ld=lld
            -Wl,--image-base=0x61010000,-z,separate-code,-e,machine_call_entry -o "${program}"
    DEPENDS ${guest_sources} ${guest_headers}
    VERBATIM)
  list(APPEND guest_programs "${program}")
endforeach()
set_source_files_properties(harness/run/guest_program.c PROPERTIES
  OBJECT_DEPENDS "${guest_programs}" COMPILE_DEFINITIONS "GUEST_PROGRAMS=\"${CMAKE_BINARY_DIR}\"")

# The benchmark's baseline serves these targets from host hooks, with the same C.
add_library(host_services OBJECT packs/urt/targets/leaf_metadata.c packs/urt/targets/clip_loop.c
                                 packs/urt/targets/clip_lanes.c)
target_include_directories(host_services PRIVATE . reference)
target_compile_definitions(host_services PRIVATE GUEST GUEST_ON_HOST)
target_compile_options(host_services PRIVATE -fno-strict-aliasing -Wno-missing-prototypes)
