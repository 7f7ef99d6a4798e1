# The Rust example's own checks. test_rust.c builds and fuzzes it.
find_program(CARGO cargo)
find_program(RUSTFMT rustfmt)
set(rust_example "${PROJECT_SOURCE_DIR}/examples/rust-port")

add_test(NAME rust_declarations WORKING_DIRECTORY "${rust_example}"
         COMMAND cargo test --locked --offline --target-dir "${CMAKE_CURRENT_BINARY_DIR}/rust-test")
set_tests_properties(rust_declarations PROPERTIES
                     ENVIRONMENT "CPATH=${PROJECT_SOURCE_DIR}/reference" DISABLED $<NOT:$<BOOL:${CARGO}>>)

add_test(NAME rust_format WORKING_DIRECTORY "${rust_example}" COMMAND cargo fmt --check)
set_tests_properties(rust_format PROPERTIES DISABLED $<NOT:$<BOOL:${RUSTFMT}>>)
