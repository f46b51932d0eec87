# Matching the output would override the exit code, so the wrapper turns a bad one into output too.
function(stridewise_add_heat_test name device output)
  add_test(NAME example_heat_${name} COMMAND sh -c "\"$0\" $1; echo exit $?" $<TARGET_FILE:heat> ${device})
  set_tests_properties(example_heat_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}\n$")
endfunction()

foreach(driver local-sync local-task vulkan)
  stridewise_add_heat_test(${driver} ${driver} "${driver}:0: centre 25\\.00, mean 25\\.00\nexit 0")
endforeach()
stridewise_add_heat_test(unknown_device abacus "heat: .*abacus.*\nexit 1")

add_test(NAME example_wrapper COMMAND sh -c "\"$0\" vulkan; echo exit $?" $<TARGET_FILE:wrapper>)
set_tests_properties(example_wrapper PROPERTIES PASS_REGULAR_EXPRESSION
  "sums: 4 8\nshares: 0.25 0.25 0.5 0.125 0.375 0.5\nmeans: 1 2 3\nreversed: 2 1 1 4 3 1\nexit 0\n$")
