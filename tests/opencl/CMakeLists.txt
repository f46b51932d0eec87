if(NOT TARGET stridewise-driver-opencl)
  message(FATAL_ERROR "The tests need the OpenCL plugin, which was skipped")
endif()

add_library(opencl_layer MODULE layer.cc)
target_include_directories(opencl_layer SYSTEM PRIVATE ${STRIDEWISE_OPENCL_INCLUDE_DIR})
set_target_properties(opencl_layer PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# These need the test devices, so they stay out of the pytest suite, which also runs on real GPUs.
find_package(Python QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  foreach(name driver pocl oclgrind)
    add_test(NAME opencl_${name}_test
      COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_opencl_${name}.py)
  endforeach()
endif()
