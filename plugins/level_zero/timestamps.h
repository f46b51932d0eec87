// Where the device writes its clock in a timed batch: before each command, and after the last.
#pragma once

#include <memory>
#include <vector>

#include "level_zero/memory.h"

namespace sw::level_zero {

class Timestamps {
 public:
  Timestamps(const Device& device, size_t command_count)
      : count_(command_count + 1),
        memory_(Memory::Allocate(device, SW_MEMORY_STAGING, count_ * sizeof(uint64_t))) {}

  uint64_t* Place(size_t index) const {
    return static_cast<uint64_t*>(memory_->host_address()) + index;
  }
  // Once the batch has ended.
  std::vector<uint64_t> Read() const { return {Place(0), Place(count_)}; }

 private:
  size_t count_;
  std::unique_ptr<Memory> memory_;
};

}  // namespace sw::level_zero
