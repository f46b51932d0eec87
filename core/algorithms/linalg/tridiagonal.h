// The eigenproblem of real symmetric tridiagonal matrices. Both methods have a work-item for each
// eigenvalue, and neither needs the host to test for convergence.
#pragma once

#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg {

// The matrices are a stack of two rows, whose elements are finite and below 2 in size: the
// diagonal, and the one next to it followed by a zero. Gives the `count` largest eigenvalues in
// ascending order: by bisection, or with their vectors by Cuppen's divide and conquer.
Eigensystem SolveTridiagonal(const Stacks& stacks, const Tensor& bands, int64_t count,
                             bool wants_vectors);

}  // namespace sw::linalg
