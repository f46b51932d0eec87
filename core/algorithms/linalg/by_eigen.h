// The eigenproblems that Eigen solves on the host: the general one, whose iteration is serial, and
// the Hermitian one at sizes where it is faster than our own methods.
#pragma once

#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg {

struct CheckedEigensystem {
  Eigensystem system;
  Tensor failures;  // for each matrix, whether it is not finite or has not converged
};

// The values and the vectors of a general matrix are complex. Fails unless the device's kernels run
// on the host.
CheckedEigensystem SolveByEigen(Graph& graph, const Tensor& x, bool is_hermitian,
                                bool wants_vectors);

bool PrefersEigenForHermitian(const DeviceTraits& device, const Tensor& x);

}  // namespace sw::linalg
