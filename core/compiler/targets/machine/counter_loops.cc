#include "core/compiler/targets/machine/counter_loops.h"

#include <atomic>
#include <utility>

namespace sw::machine {
namespace {

using host::Call;
using host::LaneOf;
using host::Mask;

// Neighbouring lanes often go to one element, and would each wait for the last one's store. So
// this takes turns among distant parts of the lanes. `count` is of whole groups.
template <typename T, typename Index>
void AddToEach(T* memory, const Index* indexes, size_t count, T value) {
  constexpr size_t kParts = 8;
  const size_t part = count / kParts;
  for (size_t i = 0; i < part; ++i) {
#pragma GCC unroll 8
    for (size_t j = 0; j < kParts; ++j) memory[indexes[(j * part) + i]] += value;
  }
}

template <typename T, typename Index>
void CountLocally(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  T* memory = host::MemoryOf<T>(call);
  size_t lane = mask.first;
  if (call.step[1] != 0 && call.step[2] == 0) {
    while (lane < mask.end && mask.At(lane) == host::kWholeGroup) lane += host::kGroupLanes;
    AddToEach(memory, reinterpret_cast<const Index*>(call.in[1]) + mask.first, lane - mask.first,
              host::Read<T>(call.in[2]));
  }
  for (; lane < mask.end; lane += host::kGroupLanes) {
    host::ForEachBit(mask.At(lane), lane,
                     [&](size_t i) { memory[LaneOf<Index>(call, 1, i)] += LaneOf<T>(call, 2, i); });
  }
}

// An atomic instruction is slow, and slower still if another thread has the cache line. So lanes
// that follow each other to one element share an instruction, and adding 0 takes none.
template <typename T, typename Index>
void CountShared(const Call& original, const Mask& outer) {
  const Call call = original;
  const Mask mask = outer;
  T* memory = host::MemoryOf<T>(call);
  Index pending = 0;
  T sum = 0;
  const auto flush = [&] {
    if (sum != 0) {
      std::atomic_ref(memory[pending]).fetch_add(std::exchange(sum, 0), std::memory_order_relaxed);
    }
  };
  for (size_t lane = mask.first; lane < mask.end; lane += host::kGroupLanes) {
    host::ForEachBit(mask.At(lane), lane, [&](size_t i) {
      const auto index = LaneOf<Index>(call, 1, i);
      if (index != pending) flush();
      pending = index;
      sum += LaneOf<T>(call, 2, i);
    });
  }
  flush();
}

template <typename T>
host::MaskedLoop ChooseCounter(int index_width, bool is_shared) {
  if (index_width == 4) return is_shared ? &CountShared<T, int32_t> : &CountLocally<T, int32_t>;
  return is_shared ? &CountShared<T, int64_t> : &CountLocally<T, int64_t>;
}

}  // namespace

host::MaskedLoop FindCounter(int width, int index_width, bool is_shared) {
  return width == 4 ? ChooseCounter<uint32_t>(index_width, is_shared)
                    : ChooseCounter<uint64_t>(index_width, is_shared);
}

}  // namespace sw::machine
