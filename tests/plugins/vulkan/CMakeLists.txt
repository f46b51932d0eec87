if(NOT TARGET stridewise-driver-vulkan)
  message(STATUS "Test vulkan_test: skipped with its plugin")
  return()
endif()

find_package(VulkanHeaders CONFIG REQUIRED)

add_subdirectory(layer)

# The plugin exports only its table, so the tests of its classes link those themselves.
stridewise_add_test(vulkan_test
  SOURCES driver_test.cc other_devices_test.cc recorder_test.cc recording_test.cc
          vulkan_setup.cc
          "$<FILTER:$<TARGET_OBJECTS:stridewise-driver-vulkan>,EXCLUDE,/plugin[.]cc>"
  LIBRARIES spirv_device_tests Vulkan::Headers)
target_include_directories(vulkan_test PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_include_directories(vulkan_test SYSTEM PRIVATE ${STRIDEWISE_VMA_INCLUDE_DIR})
target_compile_definitions(vulkan_test PRIVATE VK_NO_PROTOTYPES
  SW_VULKAN_PLUGIN="$<TARGET_FILE:stridewise-driver-vulkan>")
add_dependencies(vulkan_test stridewise-driver-vulkan)

find_package(Python QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  foreach(name vulkan_instance vulkan_vendors lost_devices)
    add_test(NAME ${name}_test
      COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  endforeach()
endif()
