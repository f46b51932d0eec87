find_package(hwy CONFIG REQUIRED)

stridewise_add_test(math_test
  SOURCES evaluator.cc expand_test.cc host_test.cc
  LIBRARIES stridewise_math stridewise_target_host hwy::hwy)
