# Defines the target unicorn, and UNICORN_OBJECTS to link. UNICORN_ROOT is searched first.
find_path(UNICORN_INCLUDE_DIR unicorn/unicorn.h HINTS "${UNICORN_ROOT}/include" REQUIRED)
find_library(UNICORN_LIBRARY NAMES libunicorn.a unicorn HINTS "${UNICORN_ROOT}/lib" REQUIRED)

add_library(unicorn INTERFACE)
target_include_directories(unicorn SYSTEM INTERFACE "${UNICORN_INCLUDE_DIR}")
if(UNICORN_LIBRARY MATCHES "\\.a$")
  # Unicorn carries its own g_* functions, which would clash with GLib's: keep only its API global.
  set(object "${CMAKE_BINARY_DIR}/unicorn.o")
  set(keep "--keep-global-symbol=uc_*")
  file(STRINGS "${UNICORN_INCLUDE_DIR}/unicorn/unicorn.h" is_old REGEX "define UC_API_MINOR 0$")
  if(is_old) # see emu/unicorn_stores.c
    foreach(name page_collection_lock tb_invalidate_phys_page_fast page_collection_unlock)
      list(APPEND wrap --wrap=${name}_x86_64)
      list(APPEND keep --keep-global-symbol=${name}_x86_64)
    endforeach()
  endif()
  add_custom_command(
    OUTPUT "${object}"
    COMMAND ld -r -d -S -u uc_open ${wrap} "${UNICORN_LIBRARY}" -o "${object}"
    COMMAND objcopy --wildcard ${keep} "${object}"
    DEPENDS "${UNICORN_LIBRARY}"
    VERBATIM)
  set(UNICORN_OBJECTS "${object}")
  target_link_libraries(unicorn INTERFACE m pthread)
else()
  target_link_libraries(unicorn INTERFACE "${UNICORN_LIBRARY}")
endif()
