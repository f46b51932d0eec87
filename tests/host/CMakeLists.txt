find_package(hwy CONFIG REQUIRED)

stridewise_add_test(host_target_test
  SOURCES harness.cc ops_test.cc programs_test.cc reference.cc
  LIBRARIES stridewise_target_host hwy::hwy)
stridewise_add_test(local_driver_test
  SOURCES driver_test.cc local_test.cc ${PROJECT_SOURCE_DIR}/plugins/local/task.cc
  LIBRARIES stridewise_local)
