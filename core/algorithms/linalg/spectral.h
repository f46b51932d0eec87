// The Hermitian eigenproblem and the singular value decomposition, of stacks that are not empty.
//
// Small matrices take Jacobi's method, or by_eigen.h. Others are reduced to a band, whose
// eigenproblem is solved by tridiagonal.h. A matrix with a NaN or an infinity has NaNs for all its
// results.
#pragma once

#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg {

// Reads only the lower triangle. The eigenvalues ascend.
Eigensystem SolveHermitian(const Stacks& stacks, const Tensor& x, bool wants_vectors);

enum class SingularVectors : uint8_t { kNone, kReduced, kComplete };

// x = U diag(values) V^H, where the values descend. U and V are unspecified if they are not wanted.
struct Svd {
  Tensor u;
  Tensor values;
  Tensor v;
};

Svd FactorSvd(const Stacks& stacks, const Tensor& x, SingularVectors wanted);

// The greatest power of two that is neither above the size nor subnormal. Zero stays zero, and what
// is not finite gives NaN.
ir::Value UnitFor(E sizes);

}  // namespace sw::linalg
