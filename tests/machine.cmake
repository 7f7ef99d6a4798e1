# Small executables for the tests of the machine and of each platform's calling convention.
set(machine_fixtures "${CMAKE_CURRENT_BINARY_DIR}/machine-fixtures")
file(MAKE_DIRECTORY "${machine_fixtures}/engines")
add_custom_target(machine_fixtures ALL)

function(add_machine_fixture name source target)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/fixtures/${source}")
  add_custom_command(
    OUTPUT "${machine_fixtures}/${name}"
    COMMAND "${CMAKE_C_COMPILER}" --target=${target} -O0 -nostdlib -fuse-ld=lld ${ARGN} "${source}"
            -o "${machine_fixtures}/${name}"
    DEPENDS "${source}"
    VERBATIM)
  target_sources(machine_fixtures PRIVATE "${machine_fixtures}/${name}")
endfunction()

add_machine_fixture(traps64 traps.S x86_64-linux-gnu -static -Wl,-e,seven)
add_machine_fixture(traps32 traps.S i386-linux-gnu -static -Wl,-e,seven)
add_machine_fixture(counting64 counting.S x86_64-linux-gnu -static -Wl,-e,keeps_flags)
add_machine_fixture(probe64 probe.S x86_64-linux-gnu -static -Wl,-e,slot)
add_machine_fixture(probe32 probe.S i386-linux-gnu -static -Wl,-e,slot)
add_machine_fixture(engines/elf64 tiny_engine.c x86_64-linux-gnu -pie -Wl,-e,start)
add_machine_fixture(engines/elf32 tiny_engine.c i386-linux-gnu -static -fno-pic -Wl,-e,start)
add_machine_fixture(engines/pe32.exe tiny_engine.c i686-w64-mingw32 -Wl,-e,_start)
add_machine_fixture(engines/macho64 tiny_engine.c x86_64-apple-macos10.9 -mlinker-version=609
                    -Wl,-e,_start)
add_machine_fixture(talking64 talking_engine.c x86_64-linux-gnu -static -Wl,-e,start)
add_machine_fixture(talking32 talking_engine.c i386-linux-gnu -static -fno-pic -Wl,-e,start)
add_machine_fixture(unknown-import tiny_engine.c x86_64-linux-gnu -DCALLS_IMPORT -shared -fPIC
                    -Wl,-Bsymbolic)
add_machine_fixture(magic-constant tiny_engine.c x86_64-linux-gnu -DMAGIC=0x6b1d5eed -static -Wl,-e,start)

set_tests_properties(instructions.unicorn_matches_the_host_cpu_or_is_not_trusted
                     messages.an_engine_for_a_later_cpu_runs_or_is_inconclusive
                     PROPERTIES LABELS emulator)
