# One program for each platform that calls the C library. Windows needs a library to import from.
set(libc_fixtures "${CMAKE_CURRENT_BINARY_DIR}/libc-fixtures")
file(MAKE_DIRECTORY "${libc_fixtures}")
add_custom_target(libc_fixtures ALL)
add_dependencies(test_libc libc_fixtures)

function(add_libc_fixture name target)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/libc_user.c")
  set(imports "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/libc_imports.h")
  set(link "${CMAKE_C_COMPILER}" --target=${target} -O1 -ffreestanding -nostdlib -fuse-ld=lld)
  if(target MATCHES mingw)
    set(library ${name}.dll)
    set(make_library COMMAND ${link} -shared -DLIBRARY -x c "${imports}" ${ARGN} -o ${library})
  endif()
  add_custom_command(
    OUTPUT "${libc_fixtures}/${name}"
    ${make_library}
    COMMAND ${link} "${source}" ${library} ${ARGN} -o ${name}
    DEPENDS "${source}" "${imports}"
    WORKING_DIRECTORY "${libc_fixtures}"
    VERBATIM)
  target_sources(libc_fixtures PRIVATE "${libc_fixtures}/${name}")
endfunction()

add_libc_fixture(elf64 x86_64-linux-gnu -shared -fPIC -Wl,-Bsymbolic)
add_libc_fixture(elf32 i386-linux-gnu -shared -fPIC -Wl,-Bsymbolic)
add_libc_fixture(pe32.exe i686-w64-mingw32 -Wl,-e,_start)
# Its usual address is in ASan's shadow memory.
add_libc_fixture(pe64.exe x86_64-w64-mingw32 -Wl,-e,start
                 -Wl,--image-base=0x400000)
add_libc_fixture(macho64 x86_64-apple-macos10.9 -mlinker-version=609 -fstack-protector-all
                 -Wl,-e,_start,-undefined,dynamic_lookup)
