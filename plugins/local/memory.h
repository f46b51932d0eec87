// Host memory for arrays: aligned to a cache line, and in huge pages when it is large.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace sw::local {

class Allocation {
 public:
  Allocation() = default;
  // Throws a plugin::Error if the system has no room.
  explicit Allocation(uint64_t size);

  std::byte* data() const { return data_; }

 private:
  struct Release {
    void operator()(void* block) const;
    size_t mapped_bytes;  // 0 for a block from the heap
  };

  std::unique_ptr<void, Release> block_;
  std::byte* data_ = nullptr;
};

}  // namespace sw::local
