find_package(hwy CONFIG REQUIRED)

stridewise_add_test(host_target_test
  SOURCES harness.cc ops_test.cc programs_test.cc reference.cc
  LIBRARIES stridewise_target_host hwy::hwy)
stridewise_add_test(local_driver_test SOURCES local_test.cc LIBRARIES stridewise_local)
