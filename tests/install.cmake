# A sanitized build is never installed.
if(NOT SLICEFUZZ_SANITIZE)
  add_test(NAME install COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/install.sh" "${PROJECT_BINARY_DIR}")
  set_tests_properties(install PROPERTIES TIMEOUT 300)
endif()
