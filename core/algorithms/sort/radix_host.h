// A stable radix sort on one thread, of unsigned keys that carry their positions along.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/compiler/codegen/host_polling.h"

namespace sw {

// The distribution step of a counting sort. For each i in a range, it calls take(i, item,
// next[bucket_of(item)]++) with item = item_at(i). Items are loaded in batches, since a CPU may
// make a load wait for the addresses of all earlier stores.
template <typename ItemAt, typename BucketOf, typename Take>
void Deal(int64_t begin, int64_t end, int64_t* next, ItemAt item_at, BucketOf bucket_of,
          Take take) {
  const auto deal_batch = [&]<int64_t... kSteps>(int64_t first,
                                                 std::integer_sequence<int64_t, kSteps...>) {
    const std::array items = {item_at(first + kSteps)...};
    const std::array buckets = {bucket_of(items[kSteps])...};
    const std::array places = {next[buckets[kSteps]]++...};
    (take(first + kSteps, items[kSteps], places[kSteps]), ...);
  };
  constexpr int64_t kBatch = 4;
  InStretches(begin, end, [&](int64_t i, int64_t stop) {
    for (; i + kBatch <= stop; i += kBatch)
      deal_batch(i, std::make_integer_sequence<int64_t, kBatch>());
    for (; i < stop; ++i) deal_batch(i, std::make_integer_sequence<int64_t, 1>());
  });
}

template <typename Key>
struct SortItems {
  Key* keys;
  int64_t* positions;

  SortItems operator+(int64_t count) const { return {keys + count, positions + count}; }
  void Set(int64_t to, const SortItems& source, int64_t from) const {
    keys[to] = source.keys[from];
    positions[to] = source.positions[from];
  }
  void CopyFrom(const SortItems& source, int64_t count) const {
    InStretches(0, count, [&](int64_t begin, int64_t end) {
      std::copy(source.keys + begin, source.keys + end, keys + begin);
      std::copy(source.positions + begin, source.positions + end, positions + begin);
    });
  }
};

template <typename Key>
class RadixSorter {
 public:
  using Items = SortItems<Key>;

  // In place. The scratch has room for as many items.
  void Sort(Items items, Items scratch, int64_t count) {
    poller_.Add(count);
    if (count <= kFewItems) return SortFew(items, scratch, static_cast<int>(count));
    const auto [lowest, bits] = RangeOf(items.keys, count);
    if (bits == 0) return;
    const int widest = std::min(kDigitBits, Width(static_cast<uint64_t>(count)));
    const int passes = (bits + widest - 1) / widest;
    if (passes > (count <= kCachedItems ? kMostPasses : 1)) {
      return SplitAndSort(items, scratch, count, {lowest, bits - widest, widest});
    }
    const int width = (bits + passes - 1) / passes;
    for (int pass = 0; pass < passes; ++pass) {
      Distribute(items, scratch, count, {lowest, pass * width, width});
      std::swap(items, scratch);
    }
    if (passes % 2 != 0) scratch.CopyFrom(items, count);
  }

 private:
  static constexpr int kFewItems = 128 / sizeof(Key);
  static constexpr int64_t kCachedItems = int64_t{1} << 18;
  static constexpr int kDigitBits = 11;
  // Beyond this many LSD passes it pays to split by the most significant digit first, which soon
  // leaves small buckets.
  static constexpr int kMostPasses = 4;

  // A digit is `width` bits of key - lowest, from bit `shift`.
  struct Digit {
    Key lowest;
    int shift;
    int width;
  };

  static int Width(uint64_t number) { return static_cast<int>(std::bit_width(number)); }

  // A branch-free rank sort: an item's place is the number of items that go before it.
  static void SortFew(Items items, Items scratch, int count) {
    scratch.CopyFrom(items, count);
    const Key* keys = scratch.keys;
    for (int i = 0; i < count; ++i) {
      int place = 0;
      for (int j = 0; j < i; ++j) place += keys[j] <= keys[i] ? 1 : 0;
      for (int j = i + 1; j < count; ++j) place += keys[j] < keys[i] ? 1 : 0;
      items.Set(place, scratch, i);
    }
  }

  // Returns the lowest key, and the bit width of the highest minus the lowest.
  static std::pair<Key, int> RangeOf(const Key* keys, int64_t count) {
    Key lowest = keys[0];
    Key highest = keys[0];
    InStretches(1, count, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        lowest = std::min(lowest, keys[i]);
        highest = std::max(highest, keys[i]);
      }
    });
    return {lowest, Width(highest - lowest)};
  }

  // Orders the items by a digit, and leaves in ends_ where those with each value end.
  void Distribute(Items from, Items to, int64_t count, const Digit digit) {
    const Key mask = (Key{1} << digit.width) - 1;
    using Item = std::pair<Key, int64_t>;
    const auto item_at = [=](int64_t i) { return Item(from.keys[i], from.positions[i]); };
    const auto digit_of = [=](Item item) {
      return ((item.first - digit.lowest) >> digit.shift) & mask;
    };
    std::fill_n(ends_.begin(), mask + 1, 0);
    Deal(0, count, ends_.data(), item_at, digit_of, [](int64_t, Item, int64_t) {});
    int64_t total = 0;
    for (Key value = 0; value <= mask; ++value) total += std::exchange(ends_[value], total);
    Deal(0, count, ends_.data(), item_at, digit_of, [=](int64_t, Item item, int64_t place) {
      to.keys[place] = item.first;
      to.positions[place] = item.second;
    });
  }

  void SplitAndSort(Items items, Items scratch, int64_t count, const Digit& highest) {
    Distribute(items, scratch, count, highest);
    items.CopyFrom(scratch, count);
    const std::vector<int64_t> ends(ends_.begin(), ends_.begin() + (1 << highest.width));
    int64_t begin = 0;
    for (const int64_t end : ends) {
      if (end - begin > 1) Sort(items + begin, scratch, end - begin);
      begin = end;
    }
  }

  std::array<int64_t, size_t{1} << kDigitBits> ends_;
  RoutinePoller poller_;
};

}  // namespace sw
