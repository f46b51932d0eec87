add_library(stridewise_math STATIC
  complex.cc
  complex_exponential.cc
  complex_logarithm.cc
  division.cc
  exact.cc
  expand.cc
  expand_host.cc
  log_add_exp.cc
  power.cc
  special.cc)
target_link_libraries(stridewise_math PUBLIC stridewise_ir)
stridewise_optimize_for_size(stridewise_math ".")
