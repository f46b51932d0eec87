stridewise_add_test(memory_test
  SOURCES base/cache_test.cc plan/arena_test.cc LIBRARIES stridewise_core)

add_subdirectory(compiler/math)
add_subdirectory(compiler/targets/gpu)
add_subdirectory(compiler/targets/host)
add_subdirectory(device)
add_subdirectory(exchange)
