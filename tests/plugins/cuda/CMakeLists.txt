add_subdirectory(mock)

# These need a process in which no other test has looked for CUDA.
find_package(Python QUIET COMPONENTS Interpreter)
if(Python_FOUND)
  add_test(NAME cuda_test COMMAND Python::Interpreter -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR})
endif()
