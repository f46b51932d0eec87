# What a cross build runs in its emulator: the CPU's two tiers against their reference, and the
# conformance suite on each.
add_subdirectory(../core/compiler/targets/host host)

foreach(driver local-sync local-task)
  foreach(jit off always)
    set(name conformance_${driver}_jit_${jit})
    add_test(NAME ${name} COMMAND stridewise_cli check ${driver} --timeout 600)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT STRIDEWISE_JIT=${jit})
  endforeach()
endforeach()

# Without machine code, the tests above would all pass in the interpreter.
add_test(NAME machine_code_is_on COMMAND stridewise_cli devices --json)
set_tests_properties(machine_code_is_on PROPERTIES
  PASS_REGULAR_EXPRESSION "\"machine_code_kernels\": ?[1-9]")
