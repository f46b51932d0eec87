// The factorisations that Householder reflectors give: QR, and the reductions to tridiagonal and
// bidiagonal form. Reflectors are applied in blocks, in the compact WY form Q = I - V T V^H.
#pragma once

#include <memory>
#include <optional>

#include "core/algorithms/linalg/stacks.h"

namespace sw::linalg {

// Q = H_0 H_1 ..., where the vector of H_j lies below the diagonal in column j, as in LAPACK.
struct Reflectors {
  Tensor packed;
  Tensor taus;
};

// c = Q c. It takes less work if c is known to be the first columns of the identity.
void MultiplyByQ(const Stacks& stacks, const Reflectors& q, const Tensor& c, bool is_identity);

// The QR factorisation of a stack that is not empty. R's diagonal is real.
//
// A tall, thin matrix is cut into blocks of rows, which are factored as a batch, and then their Rs
// are stacked and factored in turn (TSQR). That keeps each block in a cache, and the device busy.
class Qr {
 public:
  // Unless it `is_complete`, Q has only as many columns as R has rows.
  Qr(const Stacks& stacks, const Tensor& x, bool is_complete);

  // With min(m, n) rows.
  Tensor R() const;
  // Q, whose first columns are multiplied by a square `factor` if there is one.
  Tensor Q(const std::optional<Tensor>& factor = std::nullopt) const;
  const Reflectors& reflectors() const { return reflectors_; }

 private:
  Tensor OwnR() const;

  const Stacks& stacks_;
  const Dims shape_;
  const bool is_complete_;
  Reflectors reflectors_;
  std::unique_ptr<Qr> of_blocks_;  // the factorisation of the blocks' Rs
};

// x = Q B P^H, with a real B that is upper bidiagonal or symmetric tridiagonal. P acts on all rows
// but the first. For the tridiagonal form Q is P.
struct BandForm {
  Tensor diagonal;
  Tensor couplings;  // the diagonal next to it
  Reflectors left;
  Reflectors right;
  bool is_bidiagonal;
};

// Both take square matrices whose elements are neither huge nor tiny.
BandForm Tridiagonalize(const Stacks& stacks, const Tensor& hermitian);
BandForm Bidiagonalize(const Stacks& stacks, const Tensor& x);

}  // namespace sw::linalg
