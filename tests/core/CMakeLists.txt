stridewise_add_test(memory_test
  SOURCES base/cache_test.cc plan/arena_test.cc LIBRARIES stridewise_core)
stridewise_add_test(jacobi_test SOURCES algorithms/jacobi_test.cc LIBRARIES stridewise_core)
add_dependencies(jacobi_test stridewise-driver-local-sync)
set_tests_properties(jacobi_test PROPERTIES
  ENVIRONMENT STRIDEWISE_PLUGIN_PATH=$<TARGET_FILE_DIR:stridewise-driver-local-sync>)

add_subdirectory(compiler/math)
add_subdirectory(compiler/targets/gpu)
add_subdirectory(compiler/targets/host)
add_subdirectory(device)
add_subdirectory(exchange)
