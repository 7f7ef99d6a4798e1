# A sanitized build is never installed.
if(NOT SLICEFUZZ_SANITIZE)
  add_test(NAME install COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/install.sh" "${PROJECT_BINARY_DIR}")
  add_test(NAME package COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/package.sh" "${PROJECT_BINARY_DIR}")
  # Both write the build's install manifest.
  set_tests_properties(install package PROPERTIES TIMEOUT 300 RESOURCE_LOCK manifest)
  set_tests_properties(package PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
endif()
