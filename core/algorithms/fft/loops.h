// The CPU's FFT loops. Each lane of a vector belongs to another line, so the butterflies need no
// shuffles, and all lanes share each twiddle factor.
//
// A block holds the lines of one vector in scratch memory: for each point a vector of real parts,
// then one of imaginary parts. It is transformed in place, by decimation in frequency. That leaves
// the frequencies in digit-reversed order, which costs nothing to undo as they are stored.
#pragma once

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
  int64_t first_real_twiddle;                                    // of those for Untangle
  std::tuple<std::vector<float>, std::vector<double>> twiddles;  // One of them is empty.
  std::vector<int32_t> places;  // of each frequency in a block, and of one more point
};

// Several blocks, which are loaded and stored together so that strided lines use whole cache lines.
struct Panel {
  void* first;
  int64_t pitch;  // from block to block, in points
};

// Lines in memory, whose real numbers are counted as if each line were a real array.
struct Side {
  matmul::Lines lines;
  int64_t numbers;
  bool is_complex;
  std::array<double, 2> factors;  // of the even and the odd numbers
};

enum class Untangling : uint8_t { kNone, kBefore, kAfter };

struct PanelLoops {
  int64_t lanes;
  // Points are filled with zeros up to `points`.
  void (*load)(const Side& side, const Panel& panel, int64_t points);
  void (*transform)(const Tables& tables, Untangling untangling, void* block);
  void (*store)(const Side& side, const Panel& panel, const int32_t* places);
};

// For this processor's instruction set, and complex64 or complex128.
PanelLoops FindPanelLoops(DType dtype);

}  // namespace sw::fft
