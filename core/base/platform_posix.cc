#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "core/base/error.h"
#include "core/base/platform.h"

namespace sw {
namespace {

std::atomic<uint32_t> fork_generation = 0;

std::filesystem::path* FindLibraryFolder() noexcept {
  try {
    Dl_info info{};
    if (dladdr(&fork_generation, &info) == 0) return nullptr;
    return new std::filesystem::path(std::filesystem::canonical(info.dli_fname).parent_path());
  } catch (const std::exception&) {
    return nullptr;
  }
}

// Found at load time, since the library's path may be relative to a working directory that changes.
const std::filesystem::path* const kLibraryFolder = FindLibraryFolder();

}  // namespace

const char* const kLibrarySuffix = ".so";
const char kPathListSeparator = ':';

std::filesystem::path LibraryFolder() {
  return kLibraryFolder == nullptr ? std::filesystem::path() : *kLibraryFolder;
}

std::filesystem::path UserCacheFolder() {
  const char* caches = std::getenv("XDG_CACHE_HOME");
  if (caches != nullptr && *caches == '/') return caches;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / ".cache" : "";
}

void* LoadSymbol(const std::filesystem::path& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) Fail(SW_UNAVAILABLE, "cannot load ", library.string(), ": ", dlerror());
  void* address = dlsym(handle, symbol);
  if (address == nullptr) {
    Fail(SW_UNAVAILABLE, library.string(), " is no plugin: it does not export ", symbol);
  }
  return address;
}

uint32_t ForkGeneration() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++fork_generation; });
  return fork_generation.load(std::memory_order_relaxed);
}

}  // namespace sw
