find_package(hwy CONFIG REQUIRED)

add_library(stridewise_target_host STATIC
  arithmetic.cc
  function_loops.cc
  link.cc
  lower.cc
  optimize.cc
  program.cc
  scalar_functions.cc
  scalar_loops.cc
  target.cc
  uniformity.cc
  value.cc
  vector_loops.cc
  writer.cc)
target_link_libraries(stridewise_target_host
  PUBLIC stridewise_ir
  PRIVATE absl::flat_hash_set hwy::hwy)
