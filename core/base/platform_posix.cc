#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef __ELF__
#include <link.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/platform/signal_block.h"
#include "core/base/stdio_file.h"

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
  const StdioFile file = OpenStdioFile(library, "rb");
  ElfW(Ehdr) header{};
  ElfW(Phdr) segment{};
  if (!file || std::fread(&header, 1, sizeof header, file.get()) < SELFMAG) return false;
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof segment) {
    return false;
  }
  if (fseeko(file.get(), static_cast<off_t>(header.e_phoff), SEEK_SET) != 0) return true;
  for (int i = 0; i < header.e_phnum; ++i) {
    if (std::fread(&segment, sizeof segment, 1, file.get()) != 1) return true;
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

int64_t AddressSpaceLeft() {
  constexpr size_t kSizeField = 0;
  constexpr size_t kDataField = 5;
  int64_t left = std::numeric_limits<int64_t>::max();
  for (const auto& [resource, field] :
       {std::pair(RLIMIT_AS, kSizeField), std::pair(RLIMIT_DATA, kDataField)}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || !std::in_range<int64_t>(limit.rlim_cur)) continue;
    std::array<int64_t, kDataField + 1> pages{};  // They stay 0 on a system without this file.
    std::array<char, 256> line{};
    const StdioFile usage = OpenStdioFile("/proc/self/statm", "r");
    if (usage && std::fgets(line.data(), line.size(), usage.get()) != nullptr) {
      char* next = line.data();
      for (int64_t& count : pages) count = std::strtoll(next, &next, 10);
    }
    const int64_t used = pages[field] * sysconf(_SC_PAGESIZE);
    left = std::min(left, static_cast<int64_t>(limit.rlim_cur) - used);
  }
  return std::max<int64_t>(left, 0);
}

void ReleaseFreeHeap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void StartThread(const char* name, std::function<void()> body) {
  const SignalBlock block;
  std::thread thread(std::move(body));
  pthread_setname_np(thread.native_handle(), name);
  thread.detach();
}

bool IsMainThread() { return syscall(SYS_gettid) == getpid(); }

void LimitRestOfExit([[maybe_unused]] std::chrono::seconds limit) noexcept {
#ifdef __GLIBC__
  static std::chrono::seconds patience;
  patience = limit;
  // Only this kind of handler is told the status. Being the newest, it runs next.
  on_exit(
      [](int status, void* /*unused*/) {
        try {
          std::thread([status] {
            std::this_thread::sleep_for(patience);
            std::fflush(nullptr);
            _exit(status);
          }).detach();
        } catch (const std::exception&) {
          return;  // The exit may well end by itself.
        }
      },
      nullptr);
#endif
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
