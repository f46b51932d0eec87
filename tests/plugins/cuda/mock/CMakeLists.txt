add_library(mock_cuda SHARED devices.cc kernels.cc memory.cc ptx_parse.cc ptx_run.cc state.cc streams.cc)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mock_cuda PRIVATE Threads::Threads)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_cuda)
