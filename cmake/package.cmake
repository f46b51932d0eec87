# Installs the library and its headers as the CMake package `stridewise`:
#
#   stridewise::stridewise  for a program that calls the library
#   stridewise::headers     for a plugin, which does not link to it
#
# The plugins and the command install themselves.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/stridewise)
set_target_properties(stridewise_headers PROPERTIES EXPORT_NAME headers)

install(TARGETS stridewise stridewise_headers EXPORT stridewise
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/stridewise TYPE INCLUDE)
install(EXPORT stridewise
  NAMESPACE stridewise:: FILE stridewiseConfig.cmake DESTINATION ${package_folder})

write_basic_package_version_file(stridewiseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/stridewiseConfigVersion.cmake DESTINATION ${package_folder})
