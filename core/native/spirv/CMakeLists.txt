# The companion library, which the core loads for the first SPIR-V kernel of a user's.
find_package(SPIRV-Headers CONFIG REQUIRED)
find_package(SPIRV-Tools CONFIG QUIET)
find_package(SPIRV-Tools-opt CONFIG QUIET)
find_package(SPIRV-Tools-link CONFIG QUIET)
if(NOT (SPIRV-Tools_FOUND AND SPIRV-Tools-opt_FOUND AND SPIRV-Tools-link_FOUND))
  message(STATUS "Native SPIR-V kernels: skipped (SPIRV-Tools was not found)")
  return()
endif()

add_library(stridewise-spirv MODULE
  ../program.cc extents.cc library.cc link.cc module.cc needs.cc reflect.cc specialize.cc)
set_target_properties(stridewise-spirv PROPERTIES PREFIX "")
target_compile_definitions(stridewise-spirv PRIVATE
  SPV_ENABLE_UTILITY_CODE STRIDEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stridewise-spirv PRIVATE
  stridewise_ir SPIRV-Headers::SPIRV-Headers SPIRV-Tools-link SPIRV-Tools-opt)
stridewise_limit_exports(stridewise-spirv ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS stridewise-spirv LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(stridewise_core stridewise-spirv)
