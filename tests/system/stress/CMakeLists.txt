find_package(dlpack CONFIG REQUIRED)

stridewise_add_test(stress_test
  SOURCES ../../abi/mock_driver.cc fuzz_test.cc limits_test.cc memory_test.cc model.cc model_arrays.cc
    model_test.cc support.cc threads_test.cc traces_test.cc
  LIBRARIES stridewise dlpack::dlpack fuzz_targets Threads::Threads)
