# What differs when pip builds: no part may be skipped in silence, since pip hides the messages,
# and the result must run without the prefix that it was built from.
#
# Only link options differ, so that ccache shares the objects with other builds.

set(missing "")
set(packages absl hwy dlpack SPIRV-Headers SPIRV-Tools Eigen3 CLI11 nlohmann_json zlib-ng)
set(headers "")
if(NOT DEFINED STRIDEWISE_PLUGIN_VULKAN OR STRIDEWISE_PLUGIN_VULKAN)
  list(APPEND packages VulkanHeaders)
  list(APPEND headers vk_mem_alloc.h)
endif()
if(NOT DEFINED STRIDEWISE_PLUGIN_OPENCL OR STRIDEWISE_PLUGIN_OPENCL)
  list(APPEND headers CL/cl.h)
endif()

foreach(package IN LISTS packages)
  find_package(${package} CONFIG QUIET)
  if(NOT ${package}_FOUND)
    list(APPEND missing "the CMake package ${package}")
  endif()
endforeach()
foreach(header IN LISTS headers)
  unset(folder)
  find_path(folder ${header} PATH_SUFFIXES vma NO_CACHE)
  if(NOT folder)
    list(APPEND missing "the header ${header}")
  endif()
endforeach()
if(NOT CMAKE_DISABLE_FIND_PACKAGE_LLVM)
  find_package(LLVM 22.1 CONFIG QUIET)
  if(NOT LLVM_FOUND)
    list(APPEND missing "the CMake package LLVM 22.1")
  endif()
endif()
function(renames_symbols result program)
  execute_process(COMMAND ${program} --help OUTPUT_VARIABLE help ERROR_VARIABLE help)
  if(NOT help MATCHES "--rename-dynamic-symbols")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(STRIDEWISE_PATCHELF patchelf VALIDATOR renames_symbols)
if(NOT STRIDEWISE_PATCHELF)
  list(APPEND missing "the program patchelf 0.19")
endif()
find_package(Python 3.12 QUIET COMPONENTS Interpreter Development.Module Development.SABIModule)
if(NOT Python_FOUND)
  list(APPEND missing "Python's headers")
endif()

if(missing)
  list(JOIN missing "\n  " missing)
  message(FATAL_ERROR "Stridewise cannot be built without:\n  ${missing}\n"
    "Name a prefix that has them in CMAKE_PREFIX_PATH. docs/install.md shows how to make one.")
endif()

# No C++ object crosses the C interface, so each binary can have a runtime of its own.
add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--gc-sections)

# But strings pass between ours and the bundled libraries, which use the process's operator new. A
# program or its sanitizer may have replaced that, so ours must forward to it. The other forms of
# new and delete call these two. Each link compiles the file, which leaves the objects as they are.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/operator_new.cc CONTENT [=[
#include <dlfcn.h>

#include <cstdlib>
#include <new>

// Exported, they would replace the process's own. No attribute overrides the visibility in <new>.
asm(".hidden _Znwm, _ZdlPv, _ZdlPvm");

template <typename Function>
static Function* FindInProcess(const char* symbol) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, symbol));
}

// The exception must come from this binary's own runtime.
void* operator new(size_t size) {
  static auto* const shared =
      FindInProcess<void*(size_t, const std::nothrow_t&)>("_ZnwmRKSt9nothrow_t");
  void* memory = shared != nullptr ? shared(size, std::nothrow) : malloc(size > 0 ? size : 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  static auto* const shared = FindInProcess<void(void*)>("_ZdlPv");
  shared != nullptr ? shared(memory) : free(memory);
}

void operator delete(void* memory, size_t) noexcept { operator delete(memory); }

// Later, dlsym could free the text of dlerror just as that is being copied into a string.
[[gnu::constructor]] static void FindBothNow() {
  void* volatile memory = operator new(1);
  operator delete(memory);
}
]=])
add_link_options(-fPIC ${PROJECT_BINARY_DIR}/operator_new.cc -ldl)
