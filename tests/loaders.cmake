# Tiny executables in each format that the linker can write, for the loader tests and fuzzer.
set(loader_fixtures "${CMAKE_CURRENT_BINARY_DIR}/loader-fixtures")
set(loader_libraries "${CMAKE_CURRENT_BINARY_DIR}/loader-libraries")
file(MAKE_DIRECTORY "${loader_fixtures}" "${loader_libraries}")

function(add_loader_fixture name target)
  cmake_parse_arguments(PARSE_ARGV 2 flags "" "" "LIBRARY;PROGRAM")
  set(sources "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/loader")
  set(link "${CMAKE_C_COMPILER}" --target=${target} -O1 -fasynchronous-unwind-tables -nostdlib
           -fuse-ld=lld)
  add_custom_command(
    OUTPUT "${loader_fixtures}/${name}"
    COMMAND ${link} -shared ${flags_LIBRARY} "${sources}_library.c" -o ${name}.dll
    COMMAND ${link} ${flags_PROGRAM} "${sources}_program.c" "${sources}_second.c" ${name}.dll
            -o "${loader_fixtures}/${name}"
    DEPENDS "${sources}_library.c" "${sources}_program.c" "${sources}_second.c"
    WORKING_DIRECTORY "${loader_libraries}"
    VERBATIM)
  target_sources(loader_fixtures PRIVATE "${loader_fixtures}/${name}")
endfunction()

function(add_exporting_fixture name target)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/loader_exports.c")
  add_custom_command(
    OUTPUT "${loader_fixtures}/${name}"
    COMMAND "${CMAKE_C_COMPILER}" --target=${target} -O1 -fasynchronous-unwind-tables -nostdlib
            -fuse-ld=lld -Wno-ignored-attributes ${ARGN} "${source}" -o "${loader_fixtures}/${name}"
    DEPENDS "${source}"
    VERBATIM)
  target_sources(loader_fixtures PRIVATE "${loader_fixtures}/${name}")
endfunction()

# For a file whose every byte the source spells out.
function(assemble_loader_fixture name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FLAGS;INCLUDES")
  list(TRANSFORM arg_INCLUDES PREPEND "${loader_fixtures}/")
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/${source}")
  add_custom_command(
    OUTPUT "${loader_fixtures}/${name}"
    COMMAND "${CMAKE_C_COMPILER}" ${arg_FLAGS} -c "${source}" -o "${loader_libraries}/${name}.o"
    COMMAND "${CMAKE_OBJCOPY}" -O binary -j .text "${loader_libraries}/${name}.o" ${name}
    DEPENDS "${source}" ${arg_INCLUDES}
    WORKING_DIRECTORY "${loader_fixtures}"
    VERBATIM)
  target_sources(loader_fixtures PRIVATE "${loader_fixtures}/${name}")
endfunction()

add_custom_target(loader_fixtures ALL)
add_dependencies(test_image loader_fixtures)
set(elf_library LIBRARY -fPIC -Wl,-soname,libimported.so)
set(elf_program PROGRAM -fPIC -Wl,-e,start)
add_loader_fixture(elf64 x86_64-linux-gnu ${elf_library} ${elf_program} -no-pie)
add_loader_fixture(elf64-pie x86_64-linux-gnu ${elf_library} ${elf_program} -pie)
add_loader_fixture(elf64-stripped x86_64-linux-gnu ${elf_library} ${elf_program} -pie -s)
add_loader_fixture(elf64-packed x86_64-linux-gnu ${elf_library} ${elf_program} -pie
                   -Wl,--pack-dyn-relocs=relr)
add_loader_fixture(elf64-shared x86_64-linux-gnu ${elf_library} ${elf_program} -shared)
add_loader_fixture(elf32 i386-linux-gnu ${elf_library} ${elf_program} -no-pie)
add_loader_fixture(elf32-shared i386-linux-gnu ${elf_library} ${elf_program} -shared)
add_loader_fixture(pe32.exe i686-w64-mingw32 LIBRARY -Wl,-e,_imported_function
                   PROGRAM -Wl,-e,_start)
add_loader_fixture(macho64 x86_64-apple-macos10.9 LIBRARY -mlinker-version=609
                   PROGRAM -mlinker-version=609 -Wl,-e,_start,-undefined,dynamic_lookup)
add_loader_fixture(macho64.dylib x86_64-apple-macos10.9 LIBRARY -mlinker-version=609
                   PROGRAM -mlinker-version=609 -shared -Wl,-undefined,dynamic_lookup)
add_loader_fixture(pe32-moved.dll i686-w64-mingw32 LIBRARY -Wl,-e,_imported_function
                   PROGRAM -shared -Wl,-e,_start,--image-base,0x60000000)
add_loader_fixture(pe64.exe x86_64-w64-mingw32 LIBRARY -Wl,-e,imported_function
                   PROGRAM -Wl,-e,start)
add_loader_fixture(pe64-moved.dll x86_64-w64-mingw32 LIBRARY -Wl,-e,imported_function
                   PROGRAM -shared -Wl,-e,start,--image-base,0x2a0000000)
add_exporting_fixture(exports32.dll i686-w64-mingw32 -shared -Wl,-e,_plain)
add_exporting_fixture(exports32-stripped.dll i686-w64-mingw32 -shared -s -Wl,-e,_plain)
add_exporting_fixture(exports64.exe x86_64-w64-mingw32 -Wl,-e,plain)
add_exporting_fixture(exports64-stripped.exe x86_64-w64-mingw32 -s -Wl,-e,plain)
assemble_loader_fixture(macho32 loader_macho32.s)
assemble_loader_fixture(universal32 loader_universal.S FLAGS -DBOTH=0 INCLUDES macho32)
assemble_loader_fixture(universal64 loader_universal.S FLAGS -DBOTH=1 INCLUDES macho32 macho64)

# The loaders are compiled in, so that the fuzzer sees their branches in every kind of build.
file(GLOB loader_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/emu/image/*.c")
add_executable(fuzz_image fuzz_image.c ${loader_sources} ../emu/base/error.c ../emu/base/file.c)
set(loader_sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_image PRIVATE ${loader_sanitizers})
target_link_options(fuzz_image PRIVATE ${loader_sanitizers})
target_compile_definitions(fuzz_image PRIVATE _GNU_SOURCE)
target_include_directories(fuzz_image PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzz_image PRIVATE public_headers PkgConfig::libelf)

# Seeds come from a list, not a folder, so that one run leaves nothing behind for the next.
get_target_property(loader_seeds loader_fixtures SOURCES)
list(FILTER loader_seeds INCLUDE REGEX "/loader-fixtures/")
list(JOIN loader_seeds "," loader_seeds)
add_test(NAME fuzz_image COMMAND fuzz_image -runs=20000 -seed=1 "-seed_inputs=${loader_seeds}")

add_test(NAME get_images COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/get_images.sh")
