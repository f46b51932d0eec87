find_package(dlpack CONFIG REQUIRED)

stridewise_add_test(abi_test
  SOURCES array_test.cc control_test.cc dlpack_test.cc file_test.cc function_test.cc kernel_test.cc
    mock_driver.cc native_test.cc objects_test.cc program_test.cc queue_test.cc support.cc
    waiting_test.cc watchdog_test.cc wrapped_test.cc wrapper_test.cc
  LIBRARIES stridewise dlpack::dlpack)

stridewise_add_test(exit_test SOURCES exit_test.cc mock_driver.cc LIBRARIES stridewise)

# Apart from the other tests, since the setting holds for a whole process.
stridewise_add_test(validation_test SOURCES validation_test.cc mock_driver.cc LIBRARIES stridewise)
add_dependencies(validation_test stridewise-driver-local-task)
