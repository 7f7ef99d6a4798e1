# Defines the target unicorn, and UNICORN_OBJECTS to link. UNICORN_ROOT is searched first.
find_path(UNICORN_INCLUDE_DIR unicorn/unicorn.h HINTS "${UNICORN_ROOT}/include" REQUIRED)
find_library(UNICORN_LIBRARY libunicorn.a HINTS "${UNICORN_ROOT}/lib" REQUIRED)

file(STRINGS "${UNICORN_INCLUDE_DIR}/unicorn/unicorn.h" unicorn_version
     REGEX "define UC_API_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM unicorn_version REPLACE ".* " "")
list(JOIN unicorn_version . unicorn_version)

add_library(unicorn INTERFACE)
target_include_directories(unicorn SYSTEM INTERFACE "${UNICORN_INCLUDE_DIR}")
target_link_libraries(unicorn INTERFACE m pthread)

# Unicorn's calls of these go to emu/machine/unicorn_mends.c, which is why it is linked statically.
set(mended float32_to_floatx80 float64_to_floatx80 floatx80_to_int32_round_to_zero
    floatx80_to_int64_round_to_zero helper_fcomi_ST0_FT0 helper_fucomi_ST0_FT0 cpu_cc_compute_all
    helper_fldcw helper_ldmxcsr helper_idivl_EAX)
if(unicorn_version VERSION_LESS 2.1)
  list(APPEND mended page_collection_lock tb_invalidate_phys_page_fast page_collection_unlock
       cpu_x86_update_cr0)
endif()
list(TRANSFORM mended REPLACE ".+" "--wrap=\\0_x86_64" OUTPUT_VARIABLE wrap)
list(TRANSFORM mended REPLACE ".+" "--keep-global-symbol=\\0_x86_64" OUTPUT_VARIABLE keep)

# It also carries g_* functions of its own, which would clash with GLib's if they stayed global.
set(UNICORN_OBJECTS "${CMAKE_BINARY_DIR}/unicorn.o")
add_custom_command(
  OUTPUT "${UNICORN_OBJECTS}"
  COMMAND ld -r -d -S -u uc_open ${wrap} "${UNICORN_LIBRARY}" -o "${UNICORN_OBJECTS}"
  COMMAND objcopy --wildcard "--keep-global-symbol=uc_*" ${keep} "${UNICORN_OBJECTS}"
  DEPENDS "${UNICORN_LIBRARY}"
  VERBATIM)
