# Guest programs: code that runs beside an image, built once for each architecture.
file(GLOB public_header_files CONFIGURE_DEPENDS include/slicefuzz/*.h)

# No SSE in i386 code and no vectors anywhere: Unicorn runs plain loads and stores fastest.
set(guest_flags -std=c11 -O2 -DGUEST -ffreestanding -fno-pic -fno-stack-protector -fno-math-errno
    -fno-strict-aliasing -fno-vectorize -fno-slp-vectorize -fno-asynchronous-unwind-tables
    -fomit-frame-pointer ${warnings} -Wno-missing-prototypes "-I${PROJECT_SOURCE_DIR}/include")
set(guest_link_flags -nostdlib -static -fuse-ld=lld -Wl,-z,separate-code,-e,machine_call_entry)

# For add_guest_program(): ELF code with Microsoft's convention. Clang compiles for that, but it
# links only for Linux.
function(add_win64_guest_program program)
  foreach(source IN LISTS sources)
    get_filename_component(file "${source}" NAME)
    set(object "${program}.${file}.o")
    list(APPEND objects "${object}")
    list(APPEND compile COMMAND "${CMAKE_C_COMPILER}" --target=x86_64-pc-windows-elf ${guest_flags}
         ${guest_FLAGS} -c "${source}" -o "${object}")
  endforeach()
  add_custom_command(
    OUTPUT "${program}"
    ${compile}
    COMMAND "${CMAKE_C_COMPILER}" --target=x86_64-linux-gnu ${objects} ${guest_link_flags}
            -Wl,--image-base=0x61010000 -o "${program}"
    DEPENDS ${guest_FILES} ${public_header_files}
    VERBATIM)
endfunction()

# Builds NAME_ARCHITECTURE.elf from FILES, of which headers are only watched, for EMBEDDED_IN to
# take in. A pack's program is linked against the core's.
function(add_guest_program name)
  cmake_parse_arguments(guest "" "EMBEDDED_IN" "FILES;FLAGS" ${ARGN})
  set(sources ${guest_FILES})
  list(FILTER sources EXCLUDE REGEX "\\.h$")
  foreach(architecture x86_64 i386)
    set(program "${CMAKE_BINARY_DIR}/${name}_${architecture}.elf")
    set(placing -Wl,--image-base=0x61010000)
    if(NOT name STREQUAL "core")
      set(core "${CMAKE_BINARY_DIR}/core_${architecture}.elf")
      set(placing -Wl,--image-base=0x61830000 -Xlinker "--just-symbols=${core}")
    endif()
    add_custom_command(
      OUTPUT "${program}"
      COMMAND "${CMAKE_C_COMPILER}" --target=${architecture}-linux-gnu ${guest_flags} ${guest_FLAGS}
              ${sources} ${guest_link_flags} ${placing} -o "${program}"
      DEPENDS ${guest_FILES} ${public_header_files} ${core}
      VERBATIM)
    list(APPEND programs "${program}")
  endforeach()
  if(name STREQUAL "core")
    add_win64_guest_program("${CMAKE_BINARY_DIR}/core_win64.elf")
    list(APPEND programs "${CMAKE_BINARY_DIR}/core_win64.elf")
  endif()
  set_source_files_properties(${guest_EMBEDDED_IN} PROPERTIES OBJECT_DEPENDS "${programs}"
                              COMPILE_DEFINITIONS "GUEST_PROGRAMS=\"${CMAKE_BINARY_DIR}\"")
endfunction()
