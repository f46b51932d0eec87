# Some tests sabotage the plugin's classes, which it does not export, so they link those themselves.
stridewise_add_test(level_zero_test
  SOURCES plugin_test.cc setup.cc strictness_test.cc
          "$<FILTER:$<TARGET_OBJECTS:stridewise-driver-level-zero>,EXCLUDE,/plugin[.]cc>"
  LIBRARIES spirv_device_tests)
target_include_directories(level_zero_test PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_include_directories(level_zero_test SYSTEM PRIVATE ${STRIDEWISE_LEVEL_ZERO_INCLUDE_DIR})
target_compile_definitions(level_zero_test PRIVATE
  SW_LEVEL_ZERO_PLUGIN="$<TARGET_FILE:stridewise-driver-level-zero>"
  SW_LEVEL_ZERO_TEST_DRIVER="$<TARGET_FILE:level_zero_test_driver>")
add_dependencies(level_zero_test stridewise-driver-level-zero level_zero_test_driver)
