# A plugin is built as a vendor's would be: against the public headers, without the core. Ours
# also share the headers of core/base/platform/, which tools/checks/layers.py holds them to.
function(stridewise_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(target stridewise-driver-${name})
  add_library(${target} MODULE ${arg_SOURCES})
  set_target_properties(${target} PROPERTIES PREFIX "")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE stridewise_headers ${arg_LIBRARIES})
  stridewise_limit_exports(${target} ${PROJECT_SOURCE_DIR}/plugins/exports.map)
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  message(STATUS "Plugin ${name}: building")
endfunction()

add_subdirectory(cuda)
add_subdirectory(opencl)
add_subdirectory(vulkan)
add_subdirectory(level_zero)
add_subdirectory(local)
