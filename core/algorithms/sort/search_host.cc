// Binary search on the CPU. It searches for several keys in step and without branches, so that
// their loads overlap. That takes a third of the time of the kernel's gathers.

#include <algorithm>
#include <array>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/rows.h"

namespace sw {
namespace {

constexpr int64_t kGroupKeys = 4096;
constexpr int64_t kInStep = 8;

struct Searches {
  int64_t length;  // of the sorted keys
  int64_t count;
};

// Replaces each key by its place.
template <typename Key, int64_t kCount>
void SearchInStep(const Key* sorted, int64_t length, Key* keys) {
  std::array<const Key*, kCount> firsts;
  firsts.fill(sorted);
  for (; length > 1; length -= length / 2) {
    const int64_t half = length / 2;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kCount; ++i) {
      firsts[i] += half & -int64_t{firsts[i][half - 1] < keys[i]};  // ?: would become a branch
    }
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < kCount; ++i) {
    keys[i] = static_cast<Key>(firsts[i] - sorted) + Key{*firsts[i] < keys[i]};
  }
}

template <typename Key>
void SearchGroup(const Searches& searches, void* const* bindings, int64_t group) {
  const auto* sorted = static_cast<const Key*>(bindings[0]);
  auto* keys = static_cast<Key*>(bindings[1]);
  const int64_t end = std::min((group + 1) * kGroupKeys, searches.count);
  int64_t i = group * kGroupKeys;
  for (; i + kInStep <= end; i += kInStep)
    SearchInStep<Key, kInStep>(sorted, searches.length, keys + i);
  for (; i < end; ++i) SearchInStep<Key, 1>(sorted, searches.length, keys + i);
}

}  // namespace

void SearchKeysOnHost(Graph& graph, const Tensor& sorted, const Tensor& keys) {
  const Searches searches = {sorted.shape()[0], keys.shape()[0]};
  AddHostStep(graph, keys.dtype == DType::kUint32 ? SearchGroup<uint32_t> : SearchGroup<uint64_t>,
              searches, {sorted, keys}, CeilDivide(searches.count, kGroupKeys),
              3 * static_cast<double>(searches.count));
}

}  // namespace sw
