// Numbers distinct keys from 0, in the order of their first appearance.
//
//   Numbering<int> storages;
//   storages.Add(7);  // {0, true}
//   storages.Add(3);  // {1, true}
//   storages.Add(7);  // {0, false}
//
// Making a plan needs many such tables, nearly all of them small. So a few keys are searched in
// turn and need no allocation, and only more get a hash table, with open addressing.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"

namespace sw {

template <typename Key>
class Numbering {
 public:
  struct Entry {
    int number;
    bool is_new;
  };

  Entry Add(const Key& key) {
    const auto count = static_cast<int>(keys_.size());
    if (count < kFewKeys) {
      const auto found = static_cast<int>(std::ranges::find(keys_, key) - keys_.begin());
      if (found < count) return {found, false};
    } else {
      if (2 * keys_.size() >= table_.size()) Grow();
      int& slot = SlotOf(key);
      if (slot != kEmpty) return {slot, false};
      slot = count;
    }
    keys_.push_back(key);
    return {count, true};
  }

  size_t size() const { return keys_.size(); }

 private:
  static constexpr int kFewKeys = 16;
  static constexpr int kEmpty = -1;

  int& SlotOf(const Key& key) {
    const size_t mask = table_.size() - 1;
    size_t i = absl::HashOf(key) & mask;
    while (table_[i] != kEmpty && keys_[table_[i]] != key) i = (i + 1) & mask;
    return table_[i];
  }

  void Grow() {
    table_.assign(std::bit_ceil(8 * keys_.size()), kEmpty);
    for (int i = 0; i < std::ssize(keys_); ++i) SlotOf(keys_[i]) = i;
  }

  absl::InlinedVector<Key, kFewKeys> keys_;
  std::vector<int> table_;
};

}  // namespace sw
