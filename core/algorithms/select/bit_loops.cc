#include "core/algorithms/select/bit_loops.h"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>
#include <utility>

#include "core/algorithms/select/row_copy.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/targets/host/instruction_sets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/algorithms/select/bit_loops.cc"
#include "hwy/foreach_target.h"
// This must follow foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sw::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = std::span<const uint64_t>;

HWY_INLINE uint64_t PackWord(const uint8_t* flags) {
  constexpr hn::ScalableTag<uint8_t> kTag;
  uint64_t word = 0;
  for (size_t i = 0; i < kWordBits; i += hn::MaxLanes(kTag)) {
    word |= hn::BitsFromMask(kTag, hn::Ne(hn::LoadU(kTag, flags + i), hn::Zero(kTag))) << i;
  }
  return word;
}

int64_t CountBits(Words words) {
  int64_t count = 0;
  for (const uint64_t word : words) count += std::popcount(word);
  return count;
}

int64_t PackBits(std::span<const uint8_t> flags, uint64_t* words) {
  size_t count = 0;
  for (; flags.size() >= kWordBits; flags = flags.subspan(kWordBits)) {
    words[count++] = PackWord(flags.data());
  }
  if (!flags.empty()) {
    std::array<uint8_t, kWordBits> padded = {};
    std::ranges::copy(flags, padded.begin());
    words[count++] = PackWord(padded.data());
  }
  return CountBits({words, count});
}

// Calls `visit` with the position of each set bit from word `first` on.
template <typename Visit>
HWY_INLINE void ForEachBit(Words words, size_t first, const Visit& visit) {
  for (size_t i = first; i < words.size(); ++i) {
    for (uint64_t word = words[i]; word != 0; word &= word - 1) {
      visit(static_cast<int64_t>(i * kWordBits) + std::countr_zero(word));
    }
  }
}

// Returns how many of the first words to take in vectors of so many lanes. A vector touches packed
// elements beyond those of its own bits, so at least a vector of them must follow. A sparse mask
// gets none, since it is quicker to visit its bits.
size_t WordsForVectors(Words words, size_t lanes) {
  if (lanes < 4 || std::cmp_less(CountBits(words), words.size() * kWordBits / lanes / 4)) return 0;
  size_t count = words.size();
  for (size_t bits = 0; count > 0 && bits < lanes;) bits += std::popcount(words[--count]);
  return count;
}

// Calls `visit` with the position, the mask and the number of set bits of each vector of the words.
template <typename Tag, typename Visit>
HWY_INLINE void ForEachVector(Tag tag, Words words, const Visit& visit) {
  constexpr size_t kLanes = hn::MaxLanes(Tag());
  for (size_t i = 0; i < words.size(); ++i) {
    const uint64_t word = words[i];
    if (word == 0) continue;
    HWY_UNROLL(8)
    for (size_t lane = 0; lane < kWordBits; lane += kLanes) {
      const uint64_t bits = (word >> lane) & ((uint64_t{1} << kLanes) - 1);
      visit((i * kWordBits) + lane, hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits)),
            std::popcount(bits));
    }
  }
}

// The lanes in which elements are compressed. Few processors can compress narrower ones.
template <typename T>
using WideTag = hn::ScalableTag<std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>>;

// CompressStore is no substitute for Compress, since some processors take hundreds of cycles for
// it.
void ListBits(Words words, int64_t first, int64_t* positions) {
  constexpr hn::ScalableTag<int64_t> kTag;
  const size_t in_vectors = WordsForVectors(words, hn::MaxLanes(kTag));
  const auto firsts = hn::Iota(kTag, first);
  ForEachVector(kTag, words.first(in_vectors), [&](size_t i, auto mask, int count) HWY_ATTR {
    const auto all = hn::Add(firsts, hn::Set(kTag, static_cast<int64_t>(i)));
    hn::StoreU(hn::Compress(all, mask), kTag, positions);
    positions += count;
  });
  ForEachBit(words, in_vectors, [&](int64_t i) { *positions++ = first + i; });
}

// These two take the first words in vectors, advance `packed`, and return how many they took.
template <typename T>
size_t CompressVectors(Words words, const std::byte* all, std::byte*& packed) {
  constexpr WideTag<T> kWide;
  constexpr hn::Rebind<T, WideTag<T>> kTag;
  words = words.first(WordsForVectors(words, hn::MaxLanes(kTag)));
  T* next = reinterpret_cast<T*>(packed);
  ForEachVector(kWide, words, [&](size_t i, auto mask, int count) HWY_ATTR {
    const auto some = hn::LoadU(kTag, reinterpret_cast<const T*>(all) + i);
    if constexpr (sizeof(T) < 4) {
      hn::StoreU(hn::TruncateTo(kTag, hn::Compress(hn::PromoteTo(kWide, some), mask)), kTag, next);
    } else {
      hn::StoreU(hn::Compress(some, mask), kTag, next);
    }
    next += count;
  });
  packed = reinterpret_cast<std::byte*>(next);
  return words.size();
}

template <typename T>
size_t ExpandVectors(Words words, std::byte* all, const std::byte*& packed) {
  constexpr hn::ScalableTag<T> kTag;
  words = words.first(WordsForVectors(words, hn::MaxLanes(kTag)));
  const T* next = reinterpret_cast<const T*>(packed);
  ForEachVector(kTag, words, [&](size_t i, auto mask, int count) HWY_ATTR {
    hn::BlendedStore(hn::Expand(hn::LoadU(kTag, next), mask), mask, kTag,
                     reinterpret_cast<T*>(all) + i);
    next += count;
  });
  packed = reinterpret_cast<const std::byte*>(next);
  return words.size();
}

// The size of the rows if they follow each other and are aligned as one element of that size.
int64_t SizeAsElements(MaskedRows rows, const std::byte* packed) {
  const auto addresses =
      reinterpret_cast<uintptr_t>(rows.first) | reinterpret_cast<uintptr_t>(packed);
  return rows.stride == rows.row_bytes && addresses % rows.row_bytes == 0 ? rows.row_bytes : 0;
}

// Calls `move` with a function that copies a row, and the address of each chosen row from word
// `first` on.
template <typename Move>
HWY_INLINE void ForEachRow(Words words, size_t first, MaskedRows rows, const Move& move) {
  WithRowCopy(rows.row_bytes, [&](auto copy) HWY_ATTR {
    RoutinePoller poller;
    ForEachBit(words, first, [&](int64_t i) HWY_ATTR {
      move(copy, rows.first + (i * rows.stride));
      if constexpr (std::is_same_v<decltype(copy), CopyAnyLength>) poller.Add(rows.row_bytes / 8);
    });
  });
}

void CompressRows(Words words, MaskedRows rows, std::byte* packed) {
  size_t done = 0;
  switch (SizeAsElements(rows, packed)) {
    case 1: done = CompressVectors<uint8_t>(words, rows.first, packed); break;
    case 2: done = CompressVectors<uint16_t>(words, rows.first, packed); break;
    case 4: done = CompressVectors<uint32_t>(words, rows.first, packed); break;
    case 8: done = CompressVectors<uint64_t>(words, rows.first, packed); break;
    default: break;
  }
  std::byte* next = packed;
  ForEachRow(words, done, rows, [&](auto copy, const std::byte* row) HWY_ATTR {
    copy(std::exchange(next, next + rows.row_bytes), row);
  });
}

void ExpandRows(Words words, MaskedRows rows, const std::byte* packed) {
  size_t done = 0;
  switch (SizeAsElements(rows, packed)) {
    case 4: done = ExpandVectors<uint32_t>(words, rows.first, packed); break;
    case 8: done = ExpandVectors<uint64_t>(words, rows.first, packed); break;
    default: break;
  }
  const std::byte* next = packed;
  ForEachRow(words, done, rows, [&](auto copy, std::byte* row) HWY_ATTR {
    copy(row, std::exchange(next, next + rows.row_bytes));
  });
}

const BitLoops& BitLoopsOfTarget() {
  static constexpr BitLoops kLoops = {PackBits, CountBits, ListBits, CompressRows, ExpandRows};
  return kLoops;
}

}  // namespace
}  // namespace sw::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw {

HWY_EXPORT(BitLoopsOfTarget);

const BitLoops& FindBitLoops() { return HWY_DYNAMIC_DISPATCH(BitLoopsOfTarget)(); }

}  // namespace sw
#endif
