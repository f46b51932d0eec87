# The companion library, which the core loads for the first eigenproblem that it suits.
find_package(Eigen3 CONFIG QUIET)
if(NOT Eigen3_FOUND)
  message(STATUS "linalg.eig: skipped (Eigen was not found)")
  return()
endif()

add_library(stridewise-eigen MODULE library.cc)
set_target_properties(stridewise-eigen PROPERTIES PREFIX "")
target_include_directories(stridewise-eigen PRIVATE ${PROJECT_SOURCE_DIR})
# Eigen's assertions abort.
target_compile_definitions(stridewise-eigen PRIVATE
  EIGEN_NO_DEBUG STRIDEWISE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stridewise-eigen PRIVATE stridewise_headers Eigen3::Eigen)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  # It is nearly all Eigen's code, and takes minutes to instrument.
  target_compile_options(stridewise-eigen PRIVATE -fno-sanitize=all -g0)
endif()
stridewise_limit_exports(stridewise-eigen ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS stridewise-eigen LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(stridewise_core stridewise-eigen)
