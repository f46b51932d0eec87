add_library(mock_cuda SHARED mock_cuda.c)
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/mock_cuda)
target_compile_definitions(mock_cuda PRIVATE _POSIX_C_SOURCE=200809L)

# These need the test devices, and a process in which no other test has looked for CUDA.
find_package(Python QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  add_test(NAME exchange_test
    COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
endif()
