#include <dlfcn.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/exchange/cuda_api.h"

namespace sw::cuda {
namespace {

std::string NameOfResult(const Api& api, Result result) {
  const char* name = nullptr;
  api.cuGetErrorName(result, &name);
  return name != nullptr ? name : absl::StrCat("CUDA error ", result);
}

Api OpenLibrary() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  const auto require = [](void* found) {
    if (found == nullptr) Fail(SW_UNAVAILABLE, "cannot open CUDA's driver library: ", dlerror());
    return found;
  };
  require(library);
  Api api;
#define SW_CUDA_FIND(name, suffix, ...) \
  api.name = reinterpret_cast<decltype(api.name)>(require(dlsym(library, #name suffix)));
  SW_CUDA_FUNCTIONS(SW_CUDA_FIND)
#undef SW_CUDA_FIND
  if (const Result result = api.cuInit(0); result != 0) {
    Fail(SW_UNAVAILABLE, "CUDA does not start: ", NameOfResult(api, result));
  }
  return api;
}

}  // namespace

const Api& Cu() {
  static const Api api = OpenLibrary();
  return api;
}

void Check(Result result, const char* call) {
  if (result == 0) return;
  Fail(result == kOutOfMemory ? SW_OUT_OF_MEMORY : SW_INVALID_STATE, call, " failed with ",
       NameOfResult(Cu(), result));
}

void* ImportBlock(int64_t descriptor, uint64_t size, bool is_dedicated) {
  const MemoryHandle handle{.descriptor = static_cast<int>(descriptor),
                            .size = size,
                            .is_dedicated = is_dedicated ? 1U : 0U};
  void* memory = nullptr;
  const Result result = Cu().cuImportExternalMemory(&memory, &handle);
  if (result != 0) close(handle.descriptor);  // Otherwise it is CUDA's.
  Check(result, "cuImportExternalMemory");
  return memory;
}

}  // namespace sw::cuda
