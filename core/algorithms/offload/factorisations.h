// Offers linear algebra to the driver. Each function keeps the promises of its namesake in linalg/,
// and either falls back on that or gives nothing if the op is declined.
#pragma once

#include "core/algorithms/linalg/spectral.h"
#include "core/algorithms/linalg/triangular.h"

namespace sw::offload {

using linalg::Stacks;

Tensor Cholesky(const Stacks& stacks, const Tensor& x);
linalg::LuFactors Lu(const Stacks& stacks, const Tensor& x);
Tensor LuSolutions(const Stacks& stacks, const linalg::LuFactors& lu, const Tensor& b);
// Gives a new array.
Tensor TriangularSolutions(const Stacks& stacks, const linalg::Triangle& a, const Tensor& b);

struct QrFactors {
  std::optional<Tensor> q;
  Tensor r;
};

// Q has so many columns, and R so many rows.
std::optional<QrFactors> TryQr(const Stacks& stacks, const Tensor& x, int64_t inner, bool wants_q);

// These take matrices that have been scaled; the second's have no more columns than rows. `own` is
// the core's algorithm, which also runs if the driver's results turn out to be unsound.
linalg::Eigensystem Eigh(const Stacks& stacks, const Tensor& x, bool wants_vectors,
                         linalg::Eigensystem (*own)(const Stacks&, const Tensor&, bool));
linalg::Svd Svd(const Stacks& stacks, const Tensor& x, linalg::SingularVectors wanted,
                linalg::Svd (*own)(const Stacks&, const Tensor&, linalg::SingularVectors));

}  // namespace sw::offload
