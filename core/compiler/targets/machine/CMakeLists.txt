find_package(hwy CONFIG REQUIRED)

add_library(stridewise_target_machine STATIC
  accesses.cc
  arithmetic.cc
  assembly.cc
  context.cc
  counter_loops.cc
  division.cc
  executable_memory_posix.cc
  forms.cc
  instruction_set.cc
  kernel_facts.cc
  machine_code.cc
  masked_vectors.cc
  prefetcher.cc
  region.cc
  strip.cc
  team_reduction.cc
  workgroup.cc)
target_link_libraries(stridewise_target_machine
  PUBLIC stridewise_target_host
  PRIVATE stridewise_math hwy::hwy)

add_subdirectory(llvm)
stridewise_optimize_for_size(stridewise_target_machine ".")
