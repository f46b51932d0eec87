# Compiles the C++ files of each folder together, for sanitizers and cross builds. Most of a file's
# time goes into templates that its neighbours instantiate too.
#
# Files that define the same name are put in different units. If the compiler still finds a name
# defined twice or ambiguous, rename it, or list the file that defines it here. So too if GCC takes
# a file for a header, and warns of its anonymous namespace.
set(compiled_alone core/compiler/targets/host/variables.cc plugins/local/thread_pool.cc)

# What a file seems to define: the first name on each line that is not indented.
function(stridewise_defined_names file out)
  file(READ ${file} text)
  string(REGEX REPLACE "[][;]|\n(namespace|template|static_assert|TEST)[^\n]*" "" text "${text}")
  string(REGEX MATCHALL "\n[A-Za-z][^\n(={]*[ *&][A-Za-z0-9_]+(\\(| =| ?{)" names "${text}")
  list(TRANSFORM names REPLACE "( final)?( : .*|\\(| =| ?{)$" "")
  list(TRANSFORM names REPLACE "^.*[ *&]" "")
  set(${out} ${names} PARENT_SCOPE)
endfunction()

function(stridewise_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "[.]cc$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${base} NORMALIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
    # Highway has such a file include itself.
    file(STRINGS ${source} includes_itself REGEX "foreach_target")
    if(includes_itself OR path IN_LIST compiled_alone)
      continue()
    endif()
    stridewise_defined_names(${source} names)
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    while(TRUE)
      set(unclaimed ${names})
      list(REMOVE_ITEM unclaimed "" ${names_in_${group}})
      if("${unclaimed}" STREQUAL "${names}")
        break()
      endif()
      string(APPEND group _)
    endwhile()
    list(APPEND names_in_${group} ${names})
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    # Options of its own, which only serve speed, would keep the file out.
    set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
  endforeach()
endfunction()

# The other targets are small, or lend single objects to tests.
foreach(target stridewise stridewise_cli stridewise_core stridewise_io stridewise_ir stridewise_local
    stridewise_math stridewise_target_host stridewise_target_machine stridewise_target_opencl
    stridewise_target_ptx stridewise_target_spirv abi_test fuzz_targets host_target_test ir_reference
    stress_test)
  if(TARGET ${target})
    stridewise_group_sources(${target})
  endif()
endforeach()
