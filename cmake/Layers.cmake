# add_layer(FOLDER [LIBRARY...]) makes a folder's sources the layer above the last one added.
#
# A layer sees the headers of no later one: its include path has links to the earlier folders alone.
# It is also linked by itself, so it cannot call a later one through a public header either. The
# tests use those libraries, which export everything. libslicefuzz.so has the objects of all.
set(layer_objects "")
set(top_layer "")

function(add_layer folder)
  get_filename_component(name "${folder}" NAME)
  set(view "${CMAKE_BINARY_DIR}/layers/${name}")
  get_filename_component(parent "${view}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.c" "${folder}/*_host.S")
  list(FILTER sources EXCLUDE REGEX "/${folder}/(declared|guest|reader)/")
  add_library(${name}_objects OBJECT ${sources})
  target_include_directories(${name}_objects PUBLIC "${view}")
  target_compile_options(${name}_objects PRIVATE -fno-semantic-interposition -fno-strict-aliasing
                                                 -Werror=implicit-function-declaration)
  # A short case is mostly calls between small functions of different files. Clang 14 cannot link
  # `target_clones` that way.
  if(NOT SLICEFUZZ_SANITIZE)
    target_compile_options(${name}_objects PRIVATE -flto=thin)
    set_source_files_properties(harness/run/pages.c PROPERTIES COMPILE_OPTIONS -fno-lto)
  endif()
  target_link_libraries(${name}_objects PUBLIC public_headers ${ARGN})

  add_library(${name}_layer SHARED)
  set_target_properties(${name}_layer PROPERTIES
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}/lib/layers")
  target_link_libraries(${name}_layer PUBLIC ${name}_objects)
  target_link_options(${name}_layer PRIVATE ${no_undefined})
  if(top_layer)
    target_link_libraries(${name}_objects PUBLIC ${top_layer}_objects)
    target_link_libraries(${name}_layer PUBLIC ${top_layer}_layer)
  endif()
  set(top_layer ${name} PARENT_SCOPE)
  set(layer_objects ${layer_objects} ${name}_objects PARENT_SCOPE)
endfunction()
