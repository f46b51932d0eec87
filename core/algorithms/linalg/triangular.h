// Triangular solves, and the factorisations into triangles. Each divides its matrix in two until a
// kernel can take the part, so that nearly all the work is in large products.
#pragma once

#include "core/algorithms/linalg/stacks.h"

namespace sw::linalg {

struct Triangle {
  Tensor matrices;  // Nothing outside the triangle is read.
  bool is_lower;
  bool has_unit_diagonal = false;
};

// Overwrites b with the x for which a x = b.
void SolveTriangular(const Stacks& stacks, const Triangle& a, const Tensor& b);

// The L for which L L^H has the lower triangle of x; what lies above its diagonal is unspecified.
// Where x is not positive definite, L's diagonal has an element that is not positive.
Tensor FactorCholesky(const Stacks& stacks, const Tensor& x);

// As LAPACK has them, but the pivots count from 0. U's diagonal has a zero where x is singular.
struct LuFactors {
  Tensor packed;
  Tensor pivots;  // Step j has exchanged rows j and pivots[:, j].
};

LuFactors FactorLu(const Stacks& stacks, const Tensor& x);
// Makes the factorisation's exchanges in the rows of b.
void ExchangeRows(const Stacks& stacks, const LuFactors& lu, const Tensor& b);
Tensor SolveLu(const Stacks& stacks, const LuFactors& lu, const Tensor& b);

// These have one element for each matrix.
struct Determinants {
  Tensor signs;
  Tensor logarithms;  // of the absolute values
  Tensor values;
};

Determinants DeterminantsOf(const Stacks& stacks, const LuFactors& lu);

}  // namespace sw::linalg
