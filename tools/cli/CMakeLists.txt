find_package(CLI11 CONFIG QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "Command stridewise: skipped, since CLI11 was not found")
  return()
endif()

find_package(nlohmann_json CONFIG REQUIRED)
find_package(Threads REQUIRED)

add_executable(stridewise_cli
  bench.cc
  check/arrays.cc
  check/child_posix.cc
  check/failures.cc
  check/kernels.cc
  check/memory.cc
  check/offload.cc
  check/ops.cc
  check/ops_algorithms.cc
  check/ops_elementwise.cc
  check/ops_examples.cc
  check/optional.cc
  check/ordering.cc
  check/process.cc
  check/run.cc
  check/semaphores.cc
  check/support.cc
  devices.cc
  main.cc
  output.cc
  run.cc
  run_results.cc
  run_values.cc
  saved_program.cc)
target_link_libraries(stridewise_cli
  PRIVATE stridewise CLI11::CLI11 nlohmann_json::nlohmann_json Threads::Threads)
# Optimising takes long, and only the checks' loops over whole arrays gain from it.
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  target_compile_options(stridewise_cli PRIVATE -O0)
  set_source_files_properties(check/arrays.cc check/support.cc PROPERTIES COMPILE_OPTIONS -O1)
endif()

# One RPATH serves the build folder and the installation. To make room for changing it, CMake would
# add an empty entry, which means the working directory.
file(RELATIVE_PATH to_library ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(stridewise_cli PROPERTIES
  OUTPUT_NAME stridewise
  INSTALL_RPATH "$ORIGIN/${to_library};$ORIGIN/../lib"
  BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS stridewise_cli)
