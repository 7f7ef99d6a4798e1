# `cmake --install` and the Debian package. The layout is fixed: see harness/base/paths.h.
include(CMakePackageConfigHelpers)
set(packaging "${PROJECT_SOURCE_DIR}/packaging")
set(generated "${CMAKE_BINARY_DIR}/packaging")

set_target_properties(slicefuzz PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/slicefuzz")
install(TARGETS slicefuzz DESTINATION bin)

# Installs each target that is built into lib/slicefuzz, and keeps the build's path out of it.
function(install_parts directory)
  get_directory_property(parts DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  foreach(part IN LISTS parts)
    get_target_property(type ${part} TYPE)
    if(NOT type MATCHES "^(UTILITY|INTERFACE_LIBRARY)$")
      target_compile_options(${part} PRIVATE "-ffile-prefix-map=${CMAKE_BINARY_DIR}=.")
    endif()
    if(type STREQUAL "EXECUTABLE")
      get_target_property(place ${part} RUNTIME_OUTPUT_DIRECTORY)
    elseif(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
      get_target_property(place ${part} LIBRARY_OUTPUT_DIRECTORY)
    else()
      continue()
    endif()
    if(place STREQUAL CMAKE_LIBRARY_OUTPUT_DIRECTORY)
      set_target_properties(${part} PROPERTIES INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON)
      install(TARGETS ${part} DESTINATION lib/slicefuzz)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    install_parts("${child}")
  endforeach()
endfunction()
install_parts("${PROJECT_SOURCE_DIR}")

install(DIRECTORY corpus crashes/known DESTINATION share/slicefuzz PATTERN ".*" EXCLUDE)
install(PROGRAMS scripts/get-images DESTINATION share/slicefuzz/scripts)
install(FILES scripts/common.sh scripts/images.txt DESTINATION share/slicefuzz/scripts)
install(DIRECTORY examples DESTINATION share/slicefuzz
        REGEX "/examples/[^/]*/(target|build|Cargo.toml)$" EXCLUDE)

# Users copy the Rust example elsewhere, so the installed one holds its own copy of the crate.
set(rust_example examples/rust-port)
foreach(place rust ${rust_example}/slicefuzz)
  install(DIRECTORY rust/src DESTINATION share/slicefuzz/${place})
  install(FILES rust/Cargo.toml rust/LICENSE DESTINATION share/slicefuzz/${place})
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rust_example}/Cargo.toml)
file(READ ${rust_example}/Cargo.toml manifest)
string(REPLACE "../../rust" slicefuzz manifest "${manifest}")
file(WRITE "${generated}/Cargo.toml" "${manifest}")
install(FILES "${generated}/Cargo.toml" DESTINATION share/slicefuzz/${rust_example})

install(DIRECTORY docs DESTINATION share/doc/slicefuzz)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/slicefuzz)
install(FILES reference/LICENSE DESTINATION share/doc/slicefuzz/reference)
install(DIRECTORY packaging/licenses DESTINATION share/doc/slicefuzz)
configure_file(packaging/copyright.in "${generated}/copyright" @ONLY)
install(FILES "${generated}/copyright" DESTINATION share/doc/slicefuzz)
install(FILES packaging/completion.sh DESTINATION share/bash-completion/completions RENAME slicefuzz)

add_custom_command(
  OUTPUT "${generated}/slicefuzz.1.gz"
  COMMAND bash "${packaging}/manual.sh" $<TARGET_FILE:slicefuzz> "${generated}/slicefuzz.1.gz"
  DEPENDS slicefuzz core urt "${packaging}/manual.sh"
  VERBATIM)
add_custom_target(manual ALL DEPENDS "${generated}/slicefuzz.1.gz")
install(FILES "${generated}/slicefuzz.1.gz" DESTINATION share/man/man1)

# A port needs the header alone. -Bsymbolic keeps its calls to its own functions.
install(FILES reference/slicefuzz_port.h reference/slicefuzz_engine.h DESTINATION include)
install(DIRECTORY include/slicefuzz DESTINATION include)
add_library(port INTERFACE)
target_include_directories(port INTERFACE $<INSTALL_INTERFACE:include>)
target_link_options(port INTERFACE LINKER:-Bsymbolic)
install(TARGETS port EXPORT slicefuzz-config)
install(EXPORT slicefuzz-config NAMESPACE slicefuzz:: DESTINATION share/cmake/slicefuzz)
write_basic_package_version_file("${generated}/slicefuzz-config-version.cmake"
                                 COMPATIBILITY SameMajorVersion)
install(FILES "${generated}/slicefuzz-config-version.cmake" DESTINATION share/cmake/slicefuzz)
configure_file(packaging/slicefuzz.pc.in "${generated}/slicefuzz.pc" @ONLY)
install(FILES "${generated}/slicefuzz.pc" DESTINATION share/pkgconfig)

string(REGEX MATCH "^[0-9]+" clang_major "${CMAKE_C_COMPILER_VERSION}")
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The slicefuzz project")
set(CPACK_PACKAGE_DESCRIPTION
    "Runs functions of an x86 executable or library and a reimplementation on the
same cases, and reports where they differ. A C header declares the functions.
Targets for the Urban Terror engine are built in.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libclang comes without clang's own headers. A pack's hooks are compiled against the public headers.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libclang-common-${clang_major}-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "afl++, ioquake3-server, clang, libc6-dev, libglib2.0-dev, libjansson-dev, libzydis-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "git, libclang-rt-${clang_major}-dev")
include(CPack)
