option(STRIDEWISE_PLUGIN_LEVEL_ZERO "Build the Level Zero plugin if its headers are found" ON)
if(NOT STRIDEWISE_PLUGIN_LEVEL_ZERO)
  message(STATUS "Plugin level-zero: skipped (STRIDEWISE_PLUGIN_LEVEL_ZERO is off)")
  return()
endif()

find_path(STRIDEWISE_LEVEL_ZERO_INCLUDE_DIR ze_api.h PATH_SUFFIXES level_zero)
if(NOT STRIDEWISE_LEVEL_ZERO_INCLUDE_DIR)
  message(STATUS "Plugin level-zero: skipped (Level Zero's ze_api.h was not found)")
  return()
endif()

find_package(SPIRV-Headers CONFIG REQUIRED)
find_package(Threads REQUIRED)

stridewise_add_plugin(level-zero
  SOURCES api.cc copy_kernels.cc device.cc executable.cc instance.cc memory.cc physical_device.cc
          plugin.cc queue.cc submission.cc validation.cc
  LIBRARIES SPIRV-Headers::SPIRV-Headers Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(stridewise-driver-level-zero SYSTEM PRIVATE
  ${STRIDEWISE_LEVEL_ZERO_INCLUDE_DIR})
