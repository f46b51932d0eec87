// Highway's quicksort, for the best instruction set of the CPU. It is compiled here for just these
// two types, since Highway's library of all of them is several times the size of ours.
#pragma once

#include <cstdint>
#include <span>

namespace sw {

void VectorSort(std::span<uint32_t> keys);
void VectorSort(std::span<uint64_t> keys);

// Where to take a sample's key number `i`, of one in each `step`. Without the jitter, a period in
// the keys could match the step.
constexpr uint64_t JitteredPosition(uint64_t i, uint64_t step) {
  return (i * step) + (((i * 0x9E3779B97F4A7C15) >> 32) % step);
}

}  // namespace sw
