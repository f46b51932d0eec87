// The CPU's FFT loops. Each lane of a vector belongs to another line, so the butterflies need no
// shuffles, and all lanes share each twiddle factor.
//
// A block holds the lines of one vector in scratch memory: for each point a vector of real parts,
// then one of imaginary parts. It is transformed in place, by decimation in frequency. That leaves
// the frequencies in digit-reversed order, which costs nothing to undo as they are stored.
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "core/compiler/codegen/product/loops.h"

namespace sw::fft {

inline constexpr int kLargestHostRadix = 127;

// What depends only on the length. Twiddle factors are counted in real numbers.
struct Tables {
  struct Stage {
    int radix;
    int64_t span;  // the distance between a butterfly's points
    // The roots of unity of the radix, followed by the factors of each butterfly's results 1 to
    // radix - 1.
    int64_t first_twiddle;
  };

  int64_t points;
  std::vector<Stage> stages;
  // Here begin the roots of unity for Untangle, or those for the four-step algorithm: for each
  // frequency k, a point whose lane l has the root k * l.
  int64_t first_other_twiddle;
  std::tuple<std::vector<float>, std::vector<double>> twiddles;  // One of them is empty.
  std::vector<int32_t> places;  // of each frequency in a block, and of one more point
  // The four-step algorithm's root t is coarse[t >> fine_bits] * fine[t % 2^fine_bits].
  int fine_bits;
  std::vector<Complex> coarse;
  std::vector<Complex> fine;
};

// Several blocks, which are loaded and stored together so that strided lines use whole cache lines.
struct Panel {
  void* first;
  int64_t pitch;  // from block to block, in points
};

// The first line of a block. If its panel has enough, a last partial block overlaps the one before.
inline int64_t FirstLine(int64_t block, int64_t lanes, int64_t lines) {
  return std::max<int64_t>(std::min(block * lanes, lines - lanes), 0);
}

// Lines in memory, whose real numbers are counted as if each line were a real array.
struct Side {
  matmul::Lines lines;
  int64_t numbers;
  bool is_complex;
  bool is_streamed;               // from or to an array that is too large for the L2 cache
  std::array<double, 2> factors;  // of the even and the odd numbers
};

enum class Untangling : uint8_t { kNone, kBefore, kAfter };

struct PanelLoops {
  int64_t lanes;
  // Points are filled with zeros up to `points`.
  void (*load)(const Side& side, const Panel& panel, int64_t points);
  void (*transform)(const Tables& tables, Untangling untangling, void* block);
  // Multiplies frequency k of each line j by the four-step algorithm's root j * k.
  void (*twiddle)(const Tables& tables, int64_t first_line, void* block);
  void (*store)(const Side& side, const Panel& panel, const int32_t* places);
};

// For this processor's instruction set, and complex64 or complex128.
PanelLoops FindPanelLoops(DType dtype);

}  // namespace sw::fft
