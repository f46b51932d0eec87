find_package(SPIRV-Tools CONFIG REQUIRED)

stridewise_add_test(spirv_module_test
  SOURCES module_test.cc
  LIBRARIES stridewise_target_spirv SPIRV-Tools)

if(NOT TARGET stridewise-driver-vulkan)
  message(STATUS "Test vulkan_test: skipped with its plugin")
  return()
endif()

stridewise_add_test(vulkan_test
  SOURCES driver_test.cc kernel_test.cc test_device.cc
  LIBRARIES stridewise_target_spirv ${CMAKE_DL_LIBS})
target_compile_definitions(vulkan_test PRIVATE
  SW_VULKAN_PLUGIN="$<TARGET_FILE:stridewise-driver-vulkan>")
add_dependencies(vulkan_test stridewise-driver-vulkan)
