// The core's way to its companion library, stridewise-eigen, which alone has Eigen's code. The two
// are built together, so this is no part of the ABI.
#pragma once

#include <complex>
#include <cstdint>

namespace sw::linalg {

enum class EigenOutcome : uint8_t { kSolved, kNotFinite, kNotConverged, kOutOfMemory };

// One general eigenproblem. The matrices are row-major.
struct GeneralEigenproblem {
  int64_t side;
  bool is_complex;
  const void* matrix;  // of float64 or complex128
  std::complex<double>* values;
  std::complex<double>* vectors;  // as columns of length 1; null if they are not wanted
};

struct EigenSolvers {
  const char* version;  // of Stridewise
  EigenOutcome (*solve_general)(const GeneralEigenproblem& problem);
};

}  // namespace sw::linalg
