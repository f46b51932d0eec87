stridewise_add_test(local_driver_test
  SOURCES local/driver_test.cc local/local_test.cc ${PROJECT_SOURCE_DIR}/plugins/local/task.cc
  LIBRARIES stridewise_local)

add_subdirectory(cuda)
add_subdirectory(level_zero)
add_subdirectory(opencl)
add_subdirectory(vulkan)
