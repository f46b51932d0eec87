#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/base/error.h"
#include "core/compiler/targets/machine/executable_memory.h"

namespace sw::machine {
namespace {

// A usual kernel takes one or two pages, so this holds several times what the caches keep alive.
constexpr size_t kMostBytes = size_t{128} << 20;

std::atomic<size_t> mapped_bytes = 0;

size_t InWholePages(size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return (bytes + page - 1) / page * page;
}

}  // namespace

ExecutableMemory::ExecutableMemory(std::string_view image) : bytes_(InWholePages(image.size())) {
  if (mapped_bytes + bytes_ > kMostBytes) {
    Fail(SW_OUT_OF_MEMORY, "the process has its limit of ", kMostBytes >> 20,
         " MiB of machine code");
  }
  start_ = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start_ == MAP_FAILED) throw std::bad_alloc();
  std::memcpy(start_, image.data(), image.size());
  // On Arm, the instruction cache does not see stores by itself.
  __builtin___clear_cache(static_cast<char*>(start_), static_cast<char*>(start_) + image.size());
  if (mprotect(start_, bytes_, PROT_READ | PROT_EXEC) != 0) {
    const int reason = errno;
    munmap(start_, bytes_);
    Fail(SW_UNAVAILABLE,
         "the system forbids executable memory: ", std::generic_category().message(reason));
  }
  mapped_bytes += bytes_;
}

ExecutableMemory::~ExecutableMemory() {
  munmap(start_, bytes_);
  mapped_bytes -= bytes_;
}

}  // namespace sw::machine
