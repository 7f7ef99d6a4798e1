# tests/fixtures/packs/ as an image for each platform, and as ports, in pack-fixtures/NAME/.
set(pack_fixtures "${CMAKE_CURRENT_BINARY_DIR}/pack-fixtures")
file(GLOB pack_fixture_headers fixtures/packs/*.h "${PROJECT_SOURCE_DIR}/include/slicefuzz/pack.h")
add_custom_target(pack_fixtures ALL)

function(add_pack_fixture source name)
  get_filename_component(folder "${source}" NAME_WE)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/packs/${source}")
  file(MAKE_DIRECTORY "${pack_fixtures}/${folder}")
  add_custom_command(
    OUTPUT "${pack_fixtures}/${folder}/${name}"
    COMMAND "${CMAKE_C_COMPILER}" -Wno-everything -O1 -fuse-ld=lld "-I${PROJECT_SOURCE_DIR}/include" ${ARGN}
            "${source}" -o "${pack_fixtures}/${folder}/${name}"
    DEPENDS "${source}" ${pack_fixture_headers}
    VERBATIM)
  target_sources(pack_fixtures PRIVATE "${pack_fixtures}/${folder}/${name}")
endfunction()

set(image -DIMAGE -ffreestanding -nostdlib -fno-stack-protector)
foreach(source conventions.c declarations.c floats.c lessons.c slices.S)
  add_pack_fixture(${source} elf64.so ${image} -shared -fPIC)
  add_pack_fixture(${source} elf32.so ${image} --target=i686-linux-gnu -shared -fPIC)
  add_pack_fixture(${source} pe32.exe ${image} --target=i686-w64-mingw32 -Wl,-e,_start)
  add_pack_fixture(${source} pe64.exe ${image} --target=x86_64-w64-mingw32 -Wl,-e,start)
  add_pack_fixture(${source} macho64 ${image} --target=x86_64-apple-macos10.9 -mlinker-version=609
                   -Wl,-e,_start)
endforeach()
foreach(source conventions.c declarations.c floats.c lessons.c slices.c)
  add_pack_fixture(${source} port.so -shared -fPIC -DFAULT=0)
endforeach()
foreach(source declarations.c floats.c slices.c)
  add_pack_fixture(${source} faulty.so -shared -fPIC -DFAULT=1)
endforeach()
