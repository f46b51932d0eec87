find_package(GTest CONFIG REQUIRED)
find_package(Threads REQUIRED)

# One ctest entry for each executable: starting a process for each case would dominate the run.
function(stridewise_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  # Optimising test code costs more time than it saves.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

# Plugins for tests lie apart from the real ones, and are never installed.
set(STRIDEWISE_TEST_PLUGINS ${PROJECT_BINARY_DIR}/tests/plugins)
function(stridewise_add_test_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE stridewise_headers Threads::Threads ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${STRIDEWISE_TEST_PLUGINS})
endfunction()

if(CMAKE_CROSSCOMPILING)
  add_subdirectory(cross)
  return()
endif()

add_subdirectory(abi)
add_subdirectory(core)
add_subdirectory(examples)
add_subdirectory(plugins)
add_subdirectory(python)
add_subdirectory(system)
add_subdirectory(tools/cli/check)
