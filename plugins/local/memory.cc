#include "local/memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <limits>
#include <string>

#include "common/status.h"

namespace sw::local {
namespace {

constexpr size_t kLineBytes = 64;
constexpr size_t kHugePageBytes = size_t{2} << 20;

void* Map(size_t bytes) {
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return block == MAP_FAILED ? nullptr : block;
}

}  // namespace

Allocation::Allocation(uint64_t size) {
  const bool huge = size >= kHugePageBytes;
  const size_t alignment = huge ? kHugePageBytes : kLineBytes;
  // Aligning by hand is faster than aligned_alloc. Pages that stay untouched cost nothing.
  if (size <= std::numeric_limits<size_t>::max() - alignment) {
    const size_t bytes = size + alignment;
    block_ = {huge ? Map(bytes) : std::malloc(bytes), Release{huge ? bytes : 0}};
  }
  if (block_ == nullptr) {
    throw plugin::Error(SW_OUT_OF_MEMORY,
                        "the system has no room for " + std::to_string(size) + " bytes");
  }
  data_ = static_cast<std::byte*>(block_.get()) +
          ((0 - reinterpret_cast<uintptr_t>(block_.get())) % alignment);
#ifdef MADV_HUGEPAGE
  if (huge) madvise(data_, size, MADV_HUGEPAGE);  // only a hint, so it may fail
#endif
}

void Allocation::Release::operator()(void* block) const {
  if (mapped_bytes != 0) {
    munmap(block, mapped_bytes);
  } else {
    std::free(block);
  }
}

}  // namespace sw::local
