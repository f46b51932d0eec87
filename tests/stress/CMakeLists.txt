find_package(dlpack CONFIG REQUIRED)

stridewise_add_test(stress_test
  SOURCES ../abi/mock_driver.cc fuzz_test.cc limits_test.cc model.cc model_arrays.cc
    model_test.cc support.cc threads_test.cc
  LIBRARIES stridewise dlpack::dlpack fuzz_targets Threads::Threads)

# It measures the whole process's heap, which grows while Vulkan's validation layer is loaded.
stridewise_add_test(memory_test
  SOURCES ../abi/mock_driver.cc memory_test.cc support.cc
  LIBRARIES stridewise dlpack::dlpack Threads::Threads)
set_tests_properties(memory_test PROPERTIES
  ENVIRONMENT "VK_ADD_LAYER_PATH=;VK_INSTANCE_LAYERS=;VK_LOADER_LAYERS_ENABLE=;VK_LOADER_LAYERS_DISABLE=*validation*")
