// Vectorised passes over uint32 or uint64 keys, for the best instruction set of the CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace sw {

template <typename Key>
struct KeyRange {
  Key lowest;
  Key highest;
};

// Moves the keys up to the pivot to the front, in place, and returns their number.
template <typename Key>
int64_t PartitionKeys(std::span<Key> keys, Key pivot);

template <typename Key>
int64_t CountKeys(std::span<const Key> keys, KeyRange<Key> range);

// Lists the keys in the range until `list` is full, and returns how many it has listed. Given the
// position of the first key, it lists their positions instead.
template <typename Key>
int64_t ListKeys(std::span<const Key> keys, KeyRange<Key> range, std::optional<Key> first,
                 std::span<Key> list);

}  // namespace sw
