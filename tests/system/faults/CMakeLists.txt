find_package(dlpack CONFIG REQUIRED)

add_library(driver_wrapper OBJECT wrapper.cc)
target_include_directories(driver_wrapper PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(driver_wrapper PUBLIC stridewise_headers ${CMAKE_DL_LIBS})
target_compile_definitions(driver_wrapper PRIVATE
  SW_DRIVER_FOLDER="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

stridewise_add_test_plugin(stridewise-driver-limited
  SOURCES limited_driver.cc LIBRARIES driver_wrapper)
# The other test plugins are listed by tests that would not expect this one.
set_target_properties(stridewise-driver-limited PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${STRIDEWISE_TEST_PLUGINS}/limited)

stridewise_add_test(faults_test
  SOURCES faults_test.cc first_use_test.cc host_memory.cc scenarios.cc trial.cc
  LIBRARIES stridewise driver_wrapper dlpack::dlpack Threads::Threads)
# These run for each allocation and each element of many thousands of trials.
set_source_files_properties(host_memory.cc scenarios.cc trial.cc PROPERTIES COMPILE_OPTIONS -O1)
