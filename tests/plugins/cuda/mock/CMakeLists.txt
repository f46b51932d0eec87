add_library(mock_cuda SHARED cublas.cc cufft.cc cusolver.cc devices.cc kernels.cc memory.cc
  ptx_parse.cc ptx_run.cc state.cc streams.cc)
target_include_directories(mock_cuda PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(mock_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_cuda)

# The same file also stands for NVIDIA's libraries, where PyPI's packages would put them.
foreach(name cublas/lib/libcublas.so.12 cublas/lib/libcublasLt.so.12 cufft/lib/libcufft.so.11
    cusolver/lib/libcusolver.so.11)
  set(link ${PROJECT_BINARY_DIR}/tests/mock_cuda/packages/nvidia/${name})
  cmake_path(GET link PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ../../../../libcuda.so.1 ${link} SYMBOLIC)
endforeach()
