#include "core/algorithms/sort/partition_host.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/sort/partition_host.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Key>
constexpr hn::ScalableTag<Key> kTag;
template <typename Key>
constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kTag<Key>));
template <typename Key>
constexpr int64_t kBlock = 2048 / sizeof(Key);
// With room for a whole vector after its last key.
template <typename Key>
using Block = std::array<Key, kBlock<Key> + kLanes<Key>>;

// Writes a whole vector, of which the chosen lanes come first, and returns the end of those.
// CompressStore is no substitute, since some processors take hundreds of cycles for it.
template <typename Key, typename Vector, typename Mask>
HWY_INLINE Key* Append(Key* end, Vector keys, Mask chosen) {
  hn::StoreU(hn::Compress(keys, chosen), kTag<Key>, end);
  return end + hn::CountTrue(kTag<Key>, chosen);
}

// A block at each end is set aside, and each next block is taken from the end with less room, so
// that both ends have room for all its keys.
template <typename Key>
class Partition {
 public:
  static int64_t Run(Key* keys, int64_t count, Key pivot) {
    const int64_t head = std::min(count, kBlock<Key>);
    const int64_t tail = std::min(count - head, kBlock<Key>);
    std::array<Key, 2 * kBlock<Key>> ends;
    std::copy_n(keys, head, ends.data());
    std::copy_n(keys + count - tail, tail, ends.data() + head);
    Partition partition(keys, keys + count, pivot);
    RoutinePoller poller;
    for (Key *left = keys + head, *right = keys + count - tail; left != right;) {
      const int64_t size = std::min<int64_t>(kBlock<Key>, right - left);
      const bool takes_left = left - partition.front_ <= partition.back_ - right;
      partition.Place(takes_left ? std::exchange(left, left + size) : right -= size, size);
      poller.Add(size);
    }
    partition.Place(ends.data(), head);
    if (tail > 0) partition.Place(ends.data() + head, tail);
    return partition.front_ - keys;
  }

 private:
  Partition(Key* front, Key* back, Key pivot) : front_(front), back_(back), pivot_(pivot) {}

  void Place(const Key* block, int64_t size) {
    Block<Key> lows;
    Block<Key> highs;
    Key* low = lows.data();
    Key* high = highs.data();
    const auto pivots = hn::Set(kTag<Key>, pivot_);
    int64_t i = 0;
    for (; i + kLanes<Key> <= size; i += kLanes<Key>) {
      const auto keys = hn::LoadU(kTag<Key>, block + i);
      const auto is_high = hn::Gt(keys, pivots);
      low = Append(low, keys, hn::Not(is_high));
      high = Append(high, keys, is_high);
    }
    if (i < size) {
      const auto keys = hn::LoadN(kTag<Key>, block + i, size - i);
      const auto is_high = hn::Gt(keys, pivots);  // false for the zeros past the end
      low = Append(low, keys, hn::AndNot(is_high, hn::FirstN(kTag<Key>, size - i)));
      high = Append(high, keys, is_high);
    }
    front_ = std::copy(lows.data(), low, front_);
    back_ = std::copy_backward(highs.data(), high, back_);
  }

  Key* front_;
  Key* back_;
  const Key pivot_;
};

template <typename Key>
int64_t PartitionAll(std::span<Key> keys, Key pivot) {
  return Partition<Key>::Run(keys.data(), std::ssize(keys), pivot);
}

// Calls `visit` with each vector of the keys, and the mask of those that lie in the range.
template <typename Key, typename Visit>
HWY_INLINE void ForEachVector(std::span<const Key> keys, KeyRange<Key> range, const Visit& visit) {
  const auto lowest = hn::Set(kTag<Key>, range.lowest);
  const auto width = hn::Set(kTag<Key>, range.highest - range.lowest);
  size_t i = 0;
  for (; i + kLanes<Key> <= keys.size(); i += kLanes<Key>) {
    const auto some = hn::LoadU(kTag<Key>, keys.data() + i);
    visit(some, hn::Le(hn::Sub(some, lowest), width));
  }
  if (i == keys.size()) return;
  const auto rest = hn::LoadN(kTag<Key>, keys.data() + i, keys.size() - i);
  visit(rest,
        hn::And(hn::Le(hn::Sub(rest, lowest), width), hn::FirstN(kTag<Key>, keys.size() - i)));
}

template <typename Key>
int64_t Count(std::span<const Key> keys, KeyRange<Key> range) {
  size_t count = 0;
  ForEachVector(keys, range, [&](auto /*some*/, auto chosen) HWY_ATTR {
    count += hn::CountTrue(kTag<Key>, chosen);
  });
  return static_cast<int64_t>(count);
}

template <typename Key>
int64_t List(std::span<const Key> keys, KeyRange<Key> range, std::optional<Key> first,
             std::span<Key> list) {
  const auto step = hn::Set(kTag<Key>, kLanes<Key>);
  auto positions = hn::Iota(kTag<Key>, first.value_or(0));
  int64_t count = 0;
  while (!keys.empty() && count < std::ssize(list)) {
    const std::span<const Key> block = keys.first(std::min<size_t>(keys.size(), kBlock<Key>));
    keys = keys.subspan(block.size());
    Block<Key> found;
    Key* end = found.data();
    ForEachVector(block, range, [&](auto some, auto chosen) HWY_ATTR {
      end = Append(end, first ? positions : some, chosen);
      positions = hn::Add(positions, step);
    });
    const int64_t taken = std::min(end - found.data(), std::ssize(list) - count);
    std::copy_n(found.data(), taken, list.data() + count);
    count += taken;
  }
  return count;
}

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

template <typename Key>
int64_t PartitionKeys(std::span<Key> keys, Key pivot) {
  HWY_EXPORT_T(Table, PartitionAll<Key>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(keys, pivot);
}

template <typename Key>
int64_t CountKeys(std::span<const Key> keys, KeyRange<Key> range) {
  HWY_EXPORT_T(Table, Count<Key>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(keys, range);
}

template <typename Key>
int64_t ListKeys(std::span<const Key> keys, KeyRange<Key> range, std::optional<Key> first,
                 std::span<Key> list) {
  HWY_EXPORT_T(Table, List<Key>);
  return HWY_DYNAMIC_DISPATCH_T(Table)(keys, range, first, list);
}

template int64_t PartitionKeys(std::span<uint32_t>, uint32_t);
template int64_t PartitionKeys(std::span<uint64_t>, uint64_t);
template int64_t CountKeys(std::span<const uint32_t>, KeyRange<uint32_t>);
template int64_t CountKeys(std::span<const uint64_t>, KeyRange<uint64_t>);
template int64_t ListKeys(std::span<const uint32_t>, KeyRange<uint32_t>, std::optional<uint32_t>,
                          std::span<uint32_t>);
template int64_t ListKeys(std::span<const uint64_t>, KeyRange<uint64_t>, std::optional<uint64_t>,
                          std::span<uint64_t>);

}  // namespace sw
#endif
