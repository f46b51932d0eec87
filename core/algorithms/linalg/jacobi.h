// Jacobi's method, which solves each small eigenproblem or SVD within one kernel.
#pragma once

#include "core/algorithms/linalg/stacks.h"

namespace sw::linalg {

// Column j of `vectors` belongs to element j of `values`, which are real. If vectors are not
// wanted, they have no rows.
struct Eigensystem {
  Tensor values;
  Tensor vectors;
};

// The cause for Stacks::Refuse.
inline constexpr const char* kDoesNotConverge =
    "has eigenvalues or singular values that do not converge";

struct JacobiOptions {
  bool is_hermitian;
  bool wants_vectors = true;
  int64_t parts = 1;         // the members of the stack that come from each matrix of the call
  int64_t most_sweeps = 40;  // It converges quadratically, in about 8.
};

// Rotates `a`, a column-major Workspace of finite elements of which the largest is about 1. Gives
// the eigensystem of a Hermitian `a`, and otherwise its singular values and right singular vectors,
// in no order. In that case `a` is left with the left singular vectors times the values. Refuses a
// matrix for which the sweeps run out.
Eigensystem Jacobi(const Stacks& stacks, const Tensor& a, const JacobiOptions& options);

// The values must not be NaN.
Eigensystem SortedByValue(const Stacks& stacks, const Eigensystem& system, bool descending);

}  // namespace sw::linalg
