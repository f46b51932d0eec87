# The companion library, which the core loads when a kernel of the CPU's first gets hot. LLVM's
# assembly changes from one major version to the next.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  find_package(LLVM 22.1 CONFIG QUIET)
endif()
if(NOT LLVM_FOUND OR NOT TARGET LLVMCore)
  message(STATUS "Machine code for the CPU: skipped (LLVM 22.1 for x86-64 or aarch64 was not found)")
  return()
endif()

add_library(stridewise-llvm MODULE compiler.cc)
set_target_properties(stridewise-llvm PROPERTIES PREFIX "")
target_compile_definitions(stridewise-llvm PRIVATE STRIDEWISE_VERSION="${PROJECT_VERSION}")
target_include_directories(stridewise-llvm PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(stridewise-llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# LLVM's inline functions must agree with its libraries, which no sanitizer has instrumented.
target_compile_options(stridewise-llvm PRIVATE -fno-sanitize=all)
llvm_map_components_to_libnames(components asmparser nativecodegen runtimedyld scalaropts)
target_link_libraries(stridewise-llvm PRIVATE ${components})
# Its symbols stay private, so the copies of LLVM in Mesa and in OpenCL runtimes never meet it.
target_link_options(stridewise-llvm PRIVATE
  LINKER:--gc-sections LINKER:--exclude-libs,ALL LINKER:--wrap=__cxa_atexit LINKER:--strip-all)
stridewise_limit_exports(stridewise-llvm ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
install(TARGETS stridewise-llvm LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
add_dependencies(stridewise_target_machine stridewise-llvm)
