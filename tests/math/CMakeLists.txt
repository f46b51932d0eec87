find_package(hwy CONFIG REQUIRED)

stridewise_add_test(math_test
  SOURCES evaluator.cc expand_test.cc highway_test.cc
  LIBRARIES stridewise_math hwy::hwy)
