# One sample program in each format, and small i386 engines, for the code analysis. They borrow
# the loader tests' libraries.
set(code_fixtures "${CMAKE_CURRENT_BINARY_DIR}/code-fixtures")
file(MAKE_DIRECTORY "${code_fixtures}")
add_custom_target(code_fixtures ALL)
add_dependencies(code_fixtures loader_fixtures)
add_dependencies(test_code code_fixtures)
add_dependencies(test_layout code_fixtures)

function(add_compiled_fixture name source target library)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/${source}")
  add_custom_command(
    OUTPUT "${code_fixtures}/${name}"
    COMMAND "${CMAKE_C_COMPILER}" --target=${target} -Os -nostdlib -fuse-ld=lld ${ARGN} "${source}"
            "${CMAKE_CURRENT_BINARY_DIR}/loader-libraries/${library}.dll"
            -o "${code_fixtures}/${name}"
    DEPENDS "${source}"
    VERBATIM)
  target_sources(code_fixtures PRIVATE "${code_fixtures}/${name}")
endfunction()

function(add_code_fixture name)
  add_compiled_fixture(${name} code_sample.c ${ARGN})
endfunction()

set(fixed -fno-pic -no-pie -fno-asynchronous-unwind-tables -Wl,-e,start)
add_code_fixture(elf64-pie x86_64-linux-gnu elf64 -fPIE -pie -Wl,-e,start)
add_code_fixture(elf64 x86_64-linux-gnu elf64 ${fixed})
add_code_fixture(elf64-moved x86_64-linux-gnu elf64 ${fixed} -DMOVED)
add_code_fixture(elf32 i386-linux-gnu elf32 ${fixed})
add_code_fixture(elf32-pie i386-linux-gnu elf32 -fPIE -pie -Wl,-e,start)
add_code_fixture(elf32-stripped i386-linux-gnu elf32 ${fixed} -s)
add_code_fixture(pe32.exe i686-w64-mingw32 pe32.exe -Wl,-e,_start)
add_code_fixture(macho64 x86_64-apple-macos10.9 macho64 -mlinker-version=609
                 -Wl,-e,_start,-undefined,dynamic_lookup)

add_code_fixture(pe64.exe x86_64-w64-mingw32 pe64.exe -Wl,-e,start)
add_code_fixture(pe32-moved.dll i686-w64-mingw32 pe32.exe -shared
                 -Wl,-e,_start,--image-base,0x60000000)
add_code_fixture(elf64-shared x86_64-linux-gnu elf64 -fPIC -shared -fsemantic-interposition)
add_code_fixture(elf64-no-plt x86_64-linux-gnu elf64 -fPIC -shared -fsemantic-interposition -fno-plt)
add_code_fixture(elf32-shared i386-linux-gnu elf32 -fPIC -shared -fsemantic-interposition)

add_code_fixture(elf64-stripped x86_64-linux-gnu elf64 ${fixed} -s)
add_code_fixture(pe32-stripped.exe i686-w64-mingw32 pe32.exe -s -Wl,-e,_start)
add_code_fixture(pe64-stripped.exe x86_64-w64-mingw32 pe64.exe -s -Wl,-e,start)
add_compiled_fixture(microsoft.exe code_microsoft.s x86_64-w64-mingw32 pe64.exe -s
                     -Wl,-e,choose,--export-all-symbols)

add_dependencies(test_declare code_fixtures slicefuzz)
target_compile_definitions(test_declare PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
foreach(level O0 O2)
  set(sample declare_sample.c)
  add_compiled_fixture(declare-elf64-${level} ${sample} x86_64-linux-gnu elf64 -${level} -fPIC -shared)
  add_compiled_fixture(declare-elf32-${level} ${sample} i386-linux-gnu elf32 -${level} -fPIE -pie
                       -Wl,-e,start)
  add_compiled_fixture(declare-pe32-${level}.exe ${sample} i686-w64-mingw32 pe32.exe -${level}
                       -Wl,-e,_start)
  add_compiled_fixture(declare-pe64-${level}.exe ${sample} x86_64-w64-mingw32 pe64.exe -${level}
                       -Wl,-e,start)
  add_compiled_fixture(declare-macho64-${level} ${sample} x86_64-apple-macos10.9 macho64 -${level}
                       -mlinker-version=609 -Wl,-e,_start,-undefined,dynamic_lookup)
endforeach()

set(stripped_pie i386-linux-gnu elf32 -fPIE -pie -s -Wl,-e,0)
add_compiled_fixture(engine-clang-pie tiny_engine.c ${stripped_pie} -O0)
add_compiled_fixture(engine-gcc-pie pic_engine.S i386-linux-gnu elf32 -shared -s)
add_compiled_fixture(engine-registers tiny_engine.c ${stripped_pie} -O0 -mregparm=3)
