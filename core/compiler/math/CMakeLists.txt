add_library(stridewise_math STATIC
  division.cc
  expand.cc
  power.cc)
target_link_libraries(stridewise_math PUBLIC stridewise_ir)
