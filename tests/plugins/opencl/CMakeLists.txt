if(NOT TARGET stridewise-driver-opencl)
  message(FATAL_ERROR "The tests need the OpenCL plugin, which was skipped")
endif()

add_library(opencl_layer MODULE layer.cc)
target_include_directories(opencl_layer SYSTEM PRIVATE ${STRIDEWISE_OPENCL_INCLUDE_DIR})
set_target_properties(opencl_layer PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

stridewise_add_test(opencl_kernel_test
  SOURCES setup.cc
  LIBRARIES spirv_device_tests stridewise_target_opencl)
target_compile_definitions(opencl_kernel_test PRIVATE
  SW_OPENCL_PLUGIN="$<TARGET_FILE:stridewise-driver-opencl>")
add_dependencies(opencl_kernel_test stridewise-driver-opencl)

# These need the test devices, so they stay out of the pytest suite, which also runs on real GPUs.
find_package(Python QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  foreach(name driver pocl oclgrind unified)
    add_test(NAME opencl_${name}_test
      COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_opencl_${name}.py)
  endforeach()
endif()
