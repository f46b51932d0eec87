find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "Command stridewise: skipped, since CLI11 was not found")
  return()
endif()

add_executable(stridewise_cli devices.cc main.cc)
target_link_libraries(stridewise_cli PRIVATE stridewise CLI11::CLI11)
# Parsing a command line needs no speed, and optimising CLI11 takes long.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
set_target_properties(stridewise_cli PROPERTIES
  OUTPUT_NAME stridewise INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS stridewise_cli)
