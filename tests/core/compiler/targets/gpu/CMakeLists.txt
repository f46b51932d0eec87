find_package(SPIRV-Tools CONFIG REQUIRED)

stridewise_add_test(spirv_module_test
  SOURCES module_test.cc
  LIBRARIES ir_reference stridewise_target_spirv SPIRV-Tools)

# The tests that run on every GPU target's driver, compiled once.
add_library(spirv_device_tests OBJECT kernel_test.cc test_device.cc whole_ir_test.cc)
target_link_libraries(spirv_device_tests
  PUBLIC ir_reference stridewise_target_spirv GTest::gtest ${CMAKE_DL_LIBS})
target_compile_options(spirv_device_tests PRIVATE -O0)
