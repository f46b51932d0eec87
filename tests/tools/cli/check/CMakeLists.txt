stridewise_add_test_plugin(stridewise-driver-faulty SOURCES faulty_driver.cc faulty_ops.cc)
target_include_directories(stridewise-driver-faulty PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_compile_options(stridewise-driver-faulty PRIVATE -O0)

stridewise_add_test_plugin(new_op SOURCES new_op.c)

# Built here too, so that warnings, lint and sanitizers see it.
stridewise_add_test_plugin(stridewise-driver-example
  SOURCES ${PROJECT_SOURCE_DIR}/examples/plugin/driver.c LIBRARIES ${CMAKE_DL_LIBS})

foreach(driver local-sync local-task vulkan example faulty)
  add_test(NAME conformance_${driver} COMMAND stridewise_cli check ${driver})
endforeach()
# These compile slowly. tools/checks/run_tests.py empties the folder when a driver changes.
set(ops_cache --ops-cache ${PROJECT_BINARY_DIR}/tests/kernels/check)
foreach(driver opencl level-zero)
  add_test(NAME conformance_${driver} COMMAND stridewise_cli check ${driver} ${ops_cache})
endforeach()
set_tests_properties(conformance_example conformance_faulty PROPERTIES
  ENVIRONMENT STRIDEWISE_PLUGIN_PATH=${STRIDEWISE_TEST_PLUGINS})

# tools/dev names the runtime when the tests run, which is later than this file is read.
add_test(NAME conformance_opencl_pocl
  COMMAND sh -c [[OCL_ICD_VENDORS=${STRIDEWISE_TEST_POCL:?} exec "$0" check opencl "$@"]]
          $<TARGET_FILE:stridewise_cli> ${ops_cache})
# It takes longest, so it starts first even where ctest has no timings yet. With an empty cache on a
# busy machine, PoCL compiles for more than ten minutes.
set_tests_properties(conformance_opencl_pocl PROPERTIES COST 60 TIMEOUT 1500)
