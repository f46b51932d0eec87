stridewise_add_test(memory_test SOURCES arena_test.cc cache_test.cc LIBRARIES stridewise_core)
