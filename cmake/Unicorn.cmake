# Sets UNICORN_INCLUDE_DIR, and UNICORN_OBJECTS to link. UNICORN_ROOT is searched first.
find_path(UNICORN_INCLUDE_DIR unicorn/unicorn.h HINTS "${UNICORN_ROOT}/include" REQUIRED)
find_library(UNICORN_LIBRARY libunicorn.a HINTS "${UNICORN_ROOT}/lib" REQUIRED)

file(STRINGS "${UNICORN_INCLUDE_DIR}/unicorn/unicorn.h" unicorn_version
     REGEX "define UC_API_(MAJOR|MINOR|PATCH) ")
list(TRANSFORM unicorn_version REPLACE ".* " "")
list(JOIN unicorn_version . unicorn_version)

# Unicorn's calls of these go to stand-ins in emu/machine/unicorn_*.c, which is why it is
# linked statically.
set(wrapped float32_to_floatx80 float64_to_floatx80 floatx80_to_int32_round_to_zero
    floatx80_to_int64_round_to_zero helper_fcomi_ST0_FT0 helper_fucomi_ST0_FT0 cpu_cc_compute_all
    helper_fldcw helper_ldmxcsr helper_idivl_EAX helper_rsqrtss helper_rsqrtps helper_rcpss
    helper_rcpps helper_lookup_tb_ptr gen_intermediate_code)
foreach(operation add sub mul div sqrt)
  list(APPEND wrapped helper_${operation}ss helper_${operation}sd helper_${operation}ps
       helper_${operation}pd)
endforeach()
foreach(instruction fsin fcos f2xm1 fprem fprem1 fscale fpatan fyl2x fyl2xp1 fsincos fptan fxtract
                    fldpi_ST0 fldl2e_ST0 fldl2t_ST0 fldlg2_ST0 fldln2_ST0
                    cvtss2sd cvtsd2ss comiss ucomiss comisd ucomisd pand_xmm pandn_xmm por_xmm
                    pxor_xmm)
  list(APPEND wrapped helper_${instruction})
endforeach()
if(unicorn_version VERSION_LESS 2.1)
  list(APPEND wrapped page_collection_lock tb_invalidate_phys_page_fast page_collection_unlock
       cpu_x86_update_cr0)
elseif(unicorn_version VERSION_EQUAL 2.1.2)
  list(APPEND wrapped tcg_emit_op tcg_gen_qemu_ld_i32 tcg_gen_qemu_st_i32 tcg_gen_qemu_ld_i64
       tcg_gen_qemu_st_i64)
endif()
list(TRANSFORM wrapped REPLACE ".+" "--wrap=\\0_x86_64" OUTPUT_VARIABLE wrap)
list(TRANSFORM wrapped REPLACE ".+" "--keep-global-symbol=\\0_x86_64" OUTPUT_VARIABLE keep)
list(APPEND keep --keep-global-symbol=helper_fpush_x86_64 --keep-global-symbol=helper_fpop_x86_64
     --keep-global-symbol=tcg_op_remove_x86_64)

# It also carries g_* functions of its own, which would clash with GLib's if they stayed global.
set(UNICORN_OBJECTS "${CMAKE_BINARY_DIR}/unicorn.o")
add_custom_command(
  OUTPUT "${UNICORN_OBJECTS}"
  COMMAND ld -r -d -S -u uc_open ${wrap} "${UNICORN_LIBRARY}" -o "${UNICORN_OBJECTS}"
  COMMAND objcopy --wildcard "--keep-global-symbol=uc_*" ${keep} "${UNICORN_OBJECTS}"
  DEPENDS "${UNICORN_LIBRARY}"
  VERBATIM)
