# Apart from the other tests, since the setting holds for a whole process.
stridewise_add_test(validation_test
  SOURCES validation_test.cc ../abi/mock_driver.cc LIBRARIES stridewise)
add_dependencies(validation_test stridewise-driver-local-task)
