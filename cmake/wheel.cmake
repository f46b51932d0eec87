# What differs when pip builds: no part may be skipped in silence, since pip hides the messages,
# and the result must run without the prefix that it was built from.
#
# Only link options differ, so that ccache shares the objects with other builds.

set(missing "")
set(packages absl hwy dlpack SPIRV-Headers SPIRV-Tools CLI11 nlohmann_json zlib-ng)
set(headers "")
if(NOT DEFINED STRIDEWISE_PLUGIN_VULKAN OR STRIDEWISE_PLUGIN_VULKAN)
  list(APPEND packages VulkanHeaders)
  list(APPEND headers vk_mem_alloc.h)
endif()
if(NOT DEFINED STRIDEWISE_PLUGIN_OPENCL OR STRIDEWISE_PLUGIN_OPENCL)
  list(APPEND headers CL/cl.h)
endif()

foreach(package IN LISTS packages)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing "the CMake package ${package}")
  endif()
endforeach()
foreach(header IN LISTS headers)
  unset(folder)
  find_path(folder ${header} PATH_SUFFIXES vma NO_CACHE)
  if(NOT folder)
    list(APPEND missing "the header ${header}")
  endif()
endforeach()
function(renames_symbols result program)
  execute_process(COMMAND ${program} --help OUTPUT_VARIABLE help ERROR_VARIABLE help)
  if(NOT help MATCHES "--rename-dynamic-symbols")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(STRIDEWISE_PATCHELF patchelf VALIDATOR renames_symbols)
if(NOT STRIDEWISE_PATCHELF)
  list(APPEND missing "the program patchelf 0.19")
endif()
find_package(Python 3.12 QUIET COMPONENTS Interpreter Development.Module Development.SABIModule)
if(NOT Python_FOUND)
  list(APPEND missing "Python's headers")
endif()

if(missing)
  list(JOIN missing "\n  " missing)
  message(FATAL_ERROR "Stridewise cannot be built without:\n  ${missing}\n"
    "Name a prefix that has them in CMAKE_PREFIX_PATH. docs/install.md shows how to make one.")
endif()

# No C++ object crosses the C interface, so each binary can have a runtime of its own.
add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--gc-sections)
