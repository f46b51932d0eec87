// Binary search on the CPU. It searches for several keys in step and without branches, so that
// their loads overlap. That takes a third of the time of the kernel's gathers.

#include <algorithm>
#include <array>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/rows.h"

namespace sw {
namespace {

constexpr int64_t kGroupKeys = 4096;
constexpr int64_t kRunKeys = 128;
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
void SearchEach(const Key* sorted, int64_t length, std::span<Key> keys) {
  int64_t i = 0;
  for (; i + kInStep <= std::ssize(keys); i += kInStep) {
    SearchInStep<Key, kInStep>(sorted, length, &keys[i]);
  }
  for (; i < std::ssize(keys); ++i) SearchInStep<Key, 1>(sorted, length, &keys[i]);
}

// Keys that are in order, as the points of a grid are, can only lie between the places of the ends.
template <typename Key>
void SearchRun(const Key* sorted, int64_t length, std::span<Key> keys) {
  if (!std::ranges::is_sorted(keys) && !std::ranges::is_sorted(keys, std::greater())) {
    return SearchEach(sorted, length, keys);
  }
  std::array ends = {keys.front(), keys.back()};
  SearchInStep<Key, 2>(sorted, length, ends.data());
  const auto [first, last] = std::minmax(ends[0], ends[1]);
  if (first == last) {
    std::ranges::fill(keys, first);
    return;
  }
  SearchEach(sorted + first, static_cast<int64_t>(last - first), keys);
  for (Key& place : keys) place += first;
}

template <typename Key>
void SearchGroup(const Searches& searches, void* const* bindings, int64_t group) {
  const auto* sorted = static_cast<const Key*>(bindings[0]);
  auto* keys = static_cast<Key*>(bindings[1]);
  const int64_t end = std::min((group + 1) * kGroupKeys, searches.count);
  for (int64_t i = group * kGroupKeys; i < end; i += kRunKeys) {
    SearchRun(sorted, searches.length, std::span(keys + i, keys + std::min(i + kRunKeys, end)));
  }
}

}  // namespace

void SearchKeysOnHost(Graph& graph, const Tensor& sorted, const Tensor& keys) {
  const Searches searches = {sorted.shape()[0], keys.shape()[0]};
  AddHostStep(graph, keys.dtype == DType::kUint32 ? SearchGroup<uint32_t> : SearchGroup<uint64_t>,
              searches, {sorted, keys}, CeilDivide(searches.count, kGroupKeys),
              3 * static_cast<double>(searches.count));
}

}  // namespace sw
