find_package(SPIRV-Headers CONFIG REQUIRED)

add_library(stridewise_target_spirv STATIC
  arithmetic.cc
  level_zero.cc
  module.cc
  translate.cc
  vulkan.cc)
target_link_libraries(stridewise_target_spirv
  PUBLIC stridewise_ir
  PRIVATE stridewise_target_gpu SPIRV-Headers::SPIRV-Headers)
stridewise_optimize_for_size(stridewise_target_spirv ".")
