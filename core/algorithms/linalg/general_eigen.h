// The general eigenproblem. Its iteration is serial, so Eigen solves it, and only on the host.
#pragma once

#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg {

struct GeneralEigensystem {
  Eigensystem system;  // whose values too are complex128
  Tensor failures;     // for each matrix, whether it is not finite or has not converged
};

// Fails unless the device's kernels run on the host.
GeneralEigensystem SolveGeneral(Graph& graph, const Tensor& x, bool wants_vectors);

}  // namespace sw::linalg
