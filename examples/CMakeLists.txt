# Strict C99, which also shows that the public headers are.
foreach(example heat generate)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE stridewise)
  target_compile_options(${example} PRIVATE $<$<C_COMPILER_ID:GNU,Clang>:-pedantic-errors>)
  set_target_properties(${example} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

# The oldest C++ that the wrapper promises.
add_executable(wrapper wrapper.cc)
target_link_libraries(wrapper PRIVATE stridewise)
target_compile_options(wrapper PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-pedantic-errors>)
set_target_properties(wrapper PROPERTIES
  CXX_STANDARD 17 RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

find_package(Vulkan 1.2 QUIET)
if(Vulkan_FOUND)
  add_executable(embed_vulkan embed_vulkan.c)
  target_link_libraries(embed_vulkan PRIVATE stridewise Vulkan::Vulkan)
  target_compile_options(embed_vulkan PRIVATE $<$<C_COMPILER_ID:GNU,Clang>:-pedantic-errors>)
  set_target_properties(embed_vulkan PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endif()
