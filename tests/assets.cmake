# The readers are compiled again here, so that the fuzzer and the sanitizers see inside them.
set(asset_sources emu/base/error.c emu/base/file.c packs/urt/asset/bsp.c packs/urt/asset/pk3.c
                  packs/urt/qvm/cvars.c packs/urt/qvm/loops.c packs/urt/qvm/opcode.c packs/urt/qvm/qvm.c
                  packs/urt/qvm/report.c packs/urt/qvm/uses.c packs/urt/qvm/assembler.c
                  packs/urt/qvm/sample.c packs/urt/qvm/flow.c packs/urt/qvm/registrations.c)
list(TRANSFORM asset_sources PREPEND "${PROJECT_SOURCE_DIR}/")
add_executable(fuzz_assets fuzz_assets.c support/bsp_builder.c ${asset_sources})
target_include_directories(fuzz_assets PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(fuzz_assets PRIVATE _GNU_SOURCE)
target_compile_options(fuzz_assets PRIVATE -fsanitize=fuzzer,address,undefined
                                           -fno-sanitize-recover=all)
target_link_options(fuzz_assets PRIVATE -fsanitize=fuzzer,address,undefined)
target_link_libraries(fuzz_assets PRIVATE public_headers PkgConfig::libzip)
add_test(NAME fuzz_assets COMMAND fuzz_assets -runs=30000 -seed=1)
set_tests_properties(fuzz_assets PROPERTIES ENVIRONMENT G_SLICE=always-malloc TIMEOUT 300)
