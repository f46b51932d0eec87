find_package(hwy CONFIG REQUIRED)

# What every target is compared with.
add_library(ir_reference STATIC random_kernel.cc reference.cc)
target_link_libraries(ir_reference PUBLIC stridewise_ir)
target_compile_options(ir_reference PRIVATE -O1)

stridewise_add_test(host_target_test
  SOURCES divergence_test.cc halves_test.cc harness.cc ops_test.cc programs_test.cc
  LIBRARIES ir_reference stridewise_target_machine hwy::hwy ${CMAKE_DL_LIBS})
target_compile_definitions(host_target_test PRIVATE
  STRIDEWISE_LLVM_LIBRARY="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/stridewise-llvm.so")
