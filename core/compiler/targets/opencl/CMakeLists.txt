add_library(stridewise_target_opencl STATIC
  arithmetic.cc
  target.cc)
target_link_libraries(stridewise_target_opencl
  PUBLIC stridewise_ir
  PRIVATE stridewise_target_gpu)
