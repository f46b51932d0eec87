add_library(native_kernels MODULE native_kernels.c)
target_link_libraries(native_kernels PRIVATE stridewise_headers)
set_target_properties(native_kernels PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
