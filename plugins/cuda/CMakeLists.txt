option(STRIDEWISE_PLUGIN_CUDA "Build the CUDA plugin, which needs no toolkit" ON)
if(NOT STRIDEWISE_PLUGIN_CUDA)
  message(STATUS "Plugin cuda: skipped (STRIDEWISE_PLUGIN_CUDA is off)")
  return()
endif()

find_package(Threads REQUIRED)

stridewise_add_plugin(cuda
  SOURCES api.cc cubin.cc device.cc executable.cc instance.cc memory.cc physical_device.cc
          plugin.cc queue.cc recording.cc libraries/factorisations.cc libraries/libraries.cc
          libraries/products.cc libraries/search.cc libraries/transforms.cc libraries/triangular.cc
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
