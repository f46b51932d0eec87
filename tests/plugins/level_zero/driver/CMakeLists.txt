if(NOT TARGET stridewise-driver-level-zero)
  message(FATAL_ERROR "The Level Zero test driver needs that plugin, which was skipped")
endif()

find_package(OpenCL REQUIRED)
find_package(SPIRV-Headers CONFIG REQUIRED)
find_package(SPIRV-Tools CONFIG REQUIRED)
find_package(Threads REQUIRED)

# Never installed.
add_library(level_zero_test_driver MODULE
  commands.cc devices.cc engine.cc memory.cc module.cc objects.cc program.cc queues.cc signature.cc)
target_include_directories(level_zero_test_driver PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(level_zero_test_driver SYSTEM PRIVATE ${STRIDEWISE_LEVEL_ZERO_INCLUDE_DIR})
target_compile_definitions(level_zero_test_driver PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(level_zero_test_driver PRIVATE -O0)
target_link_libraries(level_zero_test_driver PRIVATE
  OpenCL::OpenCL SPIRV-Headers::SPIRV-Headers SPIRV-Tools Threads::Threads)
# Its thread outlives the loader's dlclose.
target_link_options(level_zero_test_driver PRIVATE LINKER:-z,nodelete)
set_target_properties(level_zero_test_driver PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
