// Discrete Fourier transforms of any length along one axis.
#pragma once

#include "core/compiler/graph/graph.h"

namespace sw::fft {

enum class Kind : uint8_t {
  kForward,
  kInverse,
  kFromReal,  // forward, to the length / 2 + 1 frequencies that are not negative
  kToReal,    // inverse, from those
};

struct Transform {
  Kind kind;
  int64_t length;    // of the signal, which is at least 1
  double scale = 1;  // of the results

  bool is_inverse() const { return kind == Kind::kInverse || kind == Kind::kToReal; }
  bool is_real() const { return kind == Kind::kFromReal || kind == Kind::kToReal; }
  // The elements in a line of the input, and of the output.
  int64_t taken() const { return kind == Kind::kToReal ? (length / 2) + 1 : length; }
  int64_t given() const { return kind == Kind::kFromReal ? (length / 2) + 1 : length; }
};

// Returns a new array. The lines of x are cut, or padded with zeros, to what the transform takes.
// Its dtype is float32 or float64 for kFromReal, and otherwise complex.
Tensor Transformed(Graph& graph, const Tensor& x, int axis, const Transform& transform);

}  // namespace sw::fft
