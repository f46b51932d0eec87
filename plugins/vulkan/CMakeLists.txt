option(STRIDEWISE_PLUGIN_VULKAN "Build the Vulkan plugin if its headers are found" ON)
if(NOT STRIDEWISE_PLUGIN_VULKAN)
  message(STATUS "Plugin vulkan: skipped (STRIDEWISE_PLUGIN_VULKAN is off)")
  return()
endif()

find_package(VulkanHeaders 1.3 CONFIG QUIET)
if(NOT VulkanHeaders_FOUND)
  message(STATUS "Plugin vulkan: skipped (Vulkan headers 1.3 or later were not found)")
  return()
endif()

find_path(STRIDEWISE_VMA_INCLUDE_DIR vk_mem_alloc.h PATH_SUFFIXES vma)
if(NOT STRIDEWISE_VMA_INCLUDE_DIR)
  message(STATUS "Plugin vulkan: skipped (Vulkan Memory Allocator's vk_mem_alloc.h was not found)")
  return()
endif()

find_package(Threads REQUIRED)

stridewise_add_plugin(vulkan
  SOURCES adoption.cc api.cc counter.cc descriptors.cc device.cc executable.cc features.cc
          fork_guard.cc instance.cc memory.cc physical_device.cc plugin.cc queue.cc recorder.cc
          recording.cc secondary.cc shader_traits.cc validation.cc vma.cc
  LIBRARIES Vulkan::Headers Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(stridewise-driver-vulkan SYSTEM PRIVATE ${STRIDEWISE_VMA_INCLUDE_DIR})
# The loader is opened at run time, so nothing may refer to its symbols.
target_compile_definitions(stridewise-driver-vulkan PRIVATE
  VK_NO_PROTOTYPES VMA_STATIC_VULKAN_FUNCTIONS=0 VMA_DYNAMIC_VULKAN_FUNCTIONS=1
  VMA_VULKAN_VERSION=1002000 VMA_STATS_STRING_ENABLED=0)
