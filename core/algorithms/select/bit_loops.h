// Vectorised loops over a mask that is packed into words of 64 bits, for the best instruction set
// of the CPU. Element i of the mask is bit i % 64 of word i / 64.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sw {

inline constexpr int64_t kWordBits = 64;

// Rows at equal distances, of which the mask chooses some. All numbers count bytes.
struct MaskedRows {
  std::byte* first;
  int64_t stride;
  int64_t row_bytes;
};

struct BitLoops {
  // Sets a bit for each byte that is not 0, clears the rest of the last word, and counts the bits.
  int64_t (*pack)(std::span<const uint8_t> flags, uint64_t* words);
  int64_t (*count)(std::span<const uint64_t> words);
  // Writes the position of each set bit, where the first bit has position `first`.
  void (*list)(std::span<const uint64_t> words, int64_t first, int64_t* positions);
  // These copy the chosen rows to and from consecutive ones. Each of the words but the last must
  // stand for 64 rows that exist.
  void (*compress)(std::span<const uint64_t> words, MaskedRows rows, std::byte* packed);
  void (*expand)(std::span<const uint64_t> words, MaskedRows rows, const std::byte* packed);
};

const BitLoops& FindBitLoops();

}  // namespace sw
