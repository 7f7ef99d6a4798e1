# Invasion's registrations on their own too, so that CTest shows a missing file as a skipped test.
add_test(NAME cvars_invasion COMMAND test_cvars "invasion*")
set_tests_properties(cvars_invasion PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED)
