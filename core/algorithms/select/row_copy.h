// Copies of many rows of one length, without a call of memcpy for each short one.
//
//   WithRowCopy(bytes, [&](auto copy) { for (...) copy(to + i * bytes, from + at[i] * bytes); });
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace sw {

template <size_t kBytes>
struct CopyExactly {
  void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, kBytes); }
};

// Two pieces, which overlap, cover any row of up to twice their length.
template <size_t kPiece>
struct CopyBothEnds {
  void operator()(std::byte* to, const std::byte* from) const {
    std::memcpy(to, from, kPiece);
    std::memcpy(to + bytes - kPiece, from + bytes - kPiece, kPiece);
  }
  int64_t bytes;
};

struct CopyAnyLength {
  void operator()(std::byte* to, const std::byte* from) const { std::memcpy(to, from, bytes); }
  int64_t bytes;
};

// Calls `body` with the function that copies a row of that many bytes, which is at least 1.
template <typename Body>
[[gnu::always_inline]] inline void WithRowCopy(int64_t bytes, const Body& body) {
  switch (bytes) {
    case 1: return body(CopyExactly<1>());
    case 2: return body(CopyExactly<2>());
    case 4: return body(CopyExactly<4>());
    case 8: return body(CopyExactly<8>());
    case 16: return body(CopyExactly<16>());
    default: break;
  }
  if (bytes < 4) return body(CopyBothEnds<2>{bytes});
  if (bytes < 8) return body(CopyBothEnds<4>{bytes});
  if (bytes < 16) return body(CopyBothEnds<8>{bytes});
  if (bytes <= 32) return body(CopyBothEnds<16>{bytes});
  if (bytes <= 64) return body(CopyBothEnds<32>{bytes});
  if (bytes <= 128) return body(CopyBothEnds<64>{bytes});
  body(CopyAnyLength{bytes});
}

}  // namespace sw
