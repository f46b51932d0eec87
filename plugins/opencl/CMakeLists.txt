option(STRIDEWISE_PLUGIN_OPENCL "Build the OpenCL plugin if its headers are found" ON)
if(NOT STRIDEWISE_PLUGIN_OPENCL)
  message(STATUS "Plugin opencl: skipped (STRIDEWISE_PLUGIN_OPENCL is off)")
  return()
endif()

find_path(STRIDEWISE_OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT STRIDEWISE_OPENCL_INCLUDE_DIR)
  message(STATUS "Plugin opencl: skipped (the OpenCL headers were not found)")
  return()
endif()

find_package(Threads REQUIRED)

stridewise_add_plugin(opencl
  SOURCES api.cc device.cc executable.cc host_claim.cc instance.cc memory.cc physical_device.cc
          plugin.cc queue.cc recorder.cc signature.cc
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(stridewise-driver-opencl SYSTEM PRIVATE ${STRIDEWISE_OPENCL_INCLUDE_DIR})
