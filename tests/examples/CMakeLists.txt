# Matching the output would override the exit code, so the wrapper turns a bad one into output too.
function(stridewise_add_heat_test name device output)
  add_test(NAME example_heat_${name} COMMAND sh -c "\"$0\" $1; echo exit $?" $<TARGET_FILE:heat> ${device})
  set_tests_properties(example_heat_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}\n$")
endfunction()

foreach(driver local-sync local-task vulkan)
  stridewise_add_heat_test(${driver} ${driver} "${driver}:0: centre 25\\.00, mean 25\\.00\nexit 0")
endforeach()
stridewise_add_heat_test(unknown_device abacus "heat: .*abacus.*\nexit 1")
