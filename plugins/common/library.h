// A vendor's library, opened at run time so that a machine without it gets a reason. It is never
// closed.
//
//   const Library loader("libvulkan.so.1", "the Vulkan loader");
//   const auto find = loader.Find<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
#pragma once

#include <dlfcn.h>

#include <string>

#include "common/status.h"

namespace sw::plugin {

class Library {
 public:
  Library(const char* file, const char* description)
      : description_(description), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) Fail();
  }
  // For what dlopen has opened already.
  Library(void* handle, const char* description) : description_(description), handle_(handle) {}

  bool Has(const char* name) const { return dlsym(handle_, name) != nullptr; }

  template <typename Function>
  Function Find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) Fail();
    return reinterpret_cast<Function>(address);
  }

 private:
  [[noreturn]] void Fail() const {
    throw Error(SW_UNAVAILABLE, std::string("cannot open ") + description_ + ": " + dlerror());
  }

  const char* description_;
  void* handle_;
};

}  // namespace sw::plugin
