add_library(stridewise_target_ptx STATIC
  arithmetic.cc
  assembly.cc
  fragments.cc
  memory.cc
  target.cc)
target_link_libraries(stridewise_target_ptx
  PUBLIC stridewise_ir
  PRIVATE stridewise_target_gpu)
stridewise_optimize_for_size(stridewise_target_ptx ".")
