# Installs the library and its headers for pkg-config, and as the CMake package `stridewise`:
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

file(RELATIVE_PATH to_headers
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/stridewise.pc.in stridewise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/stridewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A wheel holds all of the above in the package's folder. These rules must come last.
if(SKBUILD)
  if(NOT TARGET stridewise_python)
    message(FATAL_ERROR "Stridewise cannot be built without nanobind 2.12. See docs/install.md.")
  endif()
  set_target_properties(stridewise_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS stridewise_python LIBRARY DESTINATION .)

  get_target_property(absl_headers absl::strings INTERFACE_INCLUDE_DIRECTORIES)
  list(GET absl_headers 0 absl_headers)
  cmake_path(GET absl_headers PARENT_PATH dependency_prefix)
  install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND [[${Python_EXECUTABLE}]]
    [[${CMAKE_CURRENT_LIST_DIR}/bundle.py]] \"\${CMAKE_INSTALL_PREFIX}\"
    [[${STRIDEWISE_PATCHELF}]] [[${CMAKE_STRIP}]] [[${CMAKE_NM}]] [[${dependency_prefix}]]
    [[${LLVM_INSTALL_PREFIX}]])")
endif()
