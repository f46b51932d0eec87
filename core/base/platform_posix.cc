#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#ifdef __ELF__
#include <link.h>
#endif

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "core/base/error.h"
#include "core/base/platform.h"

namespace sw {
namespace {

struct ForkEntry {
  ForkHandlers handlers;
  ForkEntry* next;
};

std::atomic<uint32_t> fork_generation = 0;
std::atomic<ForkEntry*> fork_entries = nullptr;
// Those that this thread's fork has prepared; more may be added meanwhile.
thread_local ForkEntry* prepared_entries = nullptr;

void RunForkHandlers(std::function<void()> ForkHandlers::* which) {
  for (const ForkEntry* entry = prepared_entries; entry != nullptr; entry = entry->next) {
    if (entry->handlers.*which) (entry->handlers.*which)();
  }
}

[[maybe_unused]] const int kWatchesForks = pthread_atfork(
    [] {
      prepared_entries = fork_entries;
      RunForkHandlers(&ForkHandlers::before);
    },
    [] { RunForkHandlers(&ForkHandlers::in_parent); },
    [] {
      ++fork_generation;
      RunForkHandlers(&ForkHandlers::in_child);
    });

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

// The system's loader maps segments without looking at the file's size, and then dies of SIGBUS.
bool IsTruncated([[maybe_unused]] const std::filesystem::path& library) {
#ifdef __ELF__
  const uintmax_t size = std::filesystem::file_size(library);
  std::ifstream file(library, std::ios::binary);
  ElfW(Ehdr) header{};
  ElfW(Phdr) segment{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment) {
    return false;
  }
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    if (!file.read(reinterpret_cast<char*>(&segment), sizeof segment)) return true;
    if (segment.p_type == PT_LOAD && segment.p_offset + segment.p_filesz > size) return true;
  }
#endif
  return false;
}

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
  const auto refuse = [&](std::string_view reason) {
    Fail(SW_UNAVAILABLE, "cannot load ", library.string(), ": ", reason);
  };
  std::error_code error;
  // Opening a pipe would block.
  if (!std::filesystem::is_regular_file(library, error)) {
    refuse(error ? error.message() : "it is not a regular file");
  }
  if (IsTruncated(library)) refuse("the file is truncated");
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) refuse(dlerror());
  void* address = dlsym(handle, symbol);
  if (address == nullptr) {
    Fail(SW_UNAVAILABLE, library.string(), " does not export ", symbol);
  }
  return address;
}

std::shared_ptr<void> SparseZeros(uint64_t bytes) {
  constexpr uint64_t kWorthMapping = uint64_t{1} << 20;
  if (bytes < kWorthMapping) return std::make_shared<uint64_t[]>((bytes / sizeof(uint64_t)) + 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {memory, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

uint32_t ForkGeneration() { return fork_generation.load(std::memory_order_relaxed); }

std::mutex& NewForkSafeMutex() {
  auto* mutex = new std::mutex();
  const auto unlock = [mutex] { mutex->unlock(); };
  OnFork({[mutex] { mutex->lock(); }, unlock, unlock});
  return *mutex;
}

void OnFork(ForkHandlers handlers) {
  auto* entry = new ForkEntry{std::move(handlers), fork_entries};
  while (!fork_entries.compare_exchange_weak(entry->next, entry)) {
  }
}

}  // namespace sw
