// The core's way to its companion library, stridewise-eigen, which alone has Eigen's code. The two
// are built together, so this is no part of the ABI.
#pragma once

#include <cstdint>

namespace sw::linalg {

enum class EigenOutcome : uint8_t { kSolved, kNotFinite, kNotConverged, kOutOfMemory };

// The matrices are row-major. A Hermitian one has real values, and vectors of its own dtype. For
// any other, both are complex128.
struct Eigenproblem {
  int64_t side;
  bool is_complex;
  bool is_hermitian;
  const void* matrix;  // of float64 or complex128
  void* values;
  void* vectors;  // as columns of length 1; null if they are not wanted
};

struct EigenSolvers {
  const char* version;  // of Stridewise
  EigenOutcome (*solve)(const Eigenproblem& problem);
};

}  // namespace sw::linalg
