find_package(hwy CONFIG REQUIRED)

add_library(stridewise_target_host STATIC
  access.cc
  arithmetic.cc
  atomic_loops.cc
  frame.cc
  function_loops.cc
  index_arithmetic.cc
  link.cc
  lower.cc
  make_program.cc
  masked_loops.cc
  optimize.cc
  program.cc
  reduction_loops.cc
  scalar_functions.cc
  scalar_loops.cc
  uniformity.cc
  value.cc
  variables.cc
  vector_loops.cc
  writer.cc)
target_link_libraries(stridewise_target_host
  PUBLIC stridewise_ir
  PRIVATE hwy::hwy)
