// Highway's quicksort, for the best instruction set of the CPU. It is compiled here for just these
// two types, since Highway's library of all of them is several times the size of ours.
#pragma once

#include <cstdint>
#include <span>

namespace sw {

void VectorSort(std::span<uint32_t> keys);
void VectorSort(std::span<uint64_t> keys);

}  // namespace sw
