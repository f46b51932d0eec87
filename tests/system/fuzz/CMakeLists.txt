find_package(dlpack CONFIG REQUIRED)

add_library(fuzz_targets OBJECT arrays.cc main.cc op_programs.cc parsers.cc)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC stridewise PRIVATE dlpack::dlpack)
target_compile_definitions(fuzz_targets PRIVATE
  SAVED_PROGRAMS="${PROJECT_SOURCE_DIR}/tests/python/version_1.stridewise")
target_compile_options(fuzz_targets PRIVATE -O0)

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzer stridewise-driver-local-sync)
  # Clang leaves the sanitizers' functions to the executable.
  target_link_options(stridewise PRIVATE LINKER:-z,undefs)
endif()
