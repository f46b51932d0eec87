add_library(example_table OBJECT ${PROJECT_SOURCE_DIR}/examples/plugin/driver.c)
target_compile_definitions(example_table PRIVATE sw_plugin_entry=ExampleTable)
target_link_libraries(example_table PUBLIC stridewise_headers Threads::Threads ${CMAKE_DL_LIBS})

stridewise_add_test_plugin(variant_driver
  SOURCES variant_driver.c LIBRARIES example_table ${CMAKE_DL_LIBS})

# A library that is no plugin, and a plugin that needs it but does not know where it is.
add_library(dependency SHARED)
target_link_libraries(dependency PRIVATE example_table)
set_target_properties(dependency PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${STRIDEWISE_TEST_PLUGINS}/dependency)
stridewise_add_test_plugin(dependent_driver SOURCES dependent_driver.c LIBRARIES dependency)
set_target_properties(dependent_driver PROPERTIES SKIP_BUILD_RPATH ON)

stridewise_add_test(choice_test SOURCES choice_test.cc LIBRARIES stridewise example_table)
add_dependencies(choice_test stridewise-driver-local-sync)
stridewise_add_test(loader_test SOURCES register_test.cc LIBRARIES stridewise example_table)
add_dependencies(loader_test stridewise-driver-local-sync)
