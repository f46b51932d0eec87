#include "core/algorithms/linalg/triangular.h"

#include <algorithm>

#include "core/algorithms/tensors.h"

namespace sw::linalg {
namespace {

// An upper triangle is a lower one whose rows and columns run backwards.
void Substitute(const Stacks& stacks, const Triangle& a, const Tensor& b) {
  const Tensor lower = Oriented(Oriented(a.matrices, 1, !a.is_lower), 2, !a.is_lower);
  stacks.Launch("substitute", {lower, Oriented(b, 1, !a.is_lower), a.has_unit_diagonal},
                {BatchOf(b), ColumnCount(b)});
}

// c -= l l^H, for a c with at least as many rows as columns, where only its lower part matters.
void UpdateLowerPart(const Stacks& stacks, const Tensor& c, const Tensor& l) {
  constexpr int64_t kStrip = 192;
  for (int64_t j = 0; j < ColumnCount(c); j += kStrip) {
    stacks.SubtractProduct(Columns(Trailing(c, j), 0, kStrip), Rows(l, j),
                           stacks.Adjoint(Rows(l, j, std::min(j + kStrip, ColumnCount(c)))));
  }
}

// `a` is some columns, from the diagonal down.
void FactorCholeskyColumns(const Stacks& stacks, const Tensor& a) {
  if (stacks.wants_only_types()) return;
  const int64_t n = ColumnCount(a);
  if (n <= kSmallSide) {
    const Tensor corner = Rows(a, 0, n);
    stacks.LaunchTeams("cholesky", {corner}, n);
    if (RowCount(a) > n)
      Substitute(stacks, {stacks.Conjugate(corner), true}, Transposed(Rows(a, n)));
    return;
  }
  const int64_t half = HalfOf(n, kSmallSide);
  const Tensor left = Columns(a, 0, half);
  FactorCholeskyColumns(stacks, left);
  UpdateLowerPart(stacks, Trailing(a, half), Rows(left, half));
  FactorCholeskyColumns(stacks, Trailing(a, half));
}

// The matrix is row-major, which suits the exchanges, and the panel's kernel wants columns.
void FactorLuPanel(const Stacks& stacks, const LuFactors& lu, const Tensor& panel, int64_t first) {
  const Tensor copy = stacks.WorkingCopy(panel, Order::kColumnMajor);
  stacks.LaunchTeams("lu", {copy, lu.pivots, first}, RowCount(panel));
  stacks.Launch("swap_rows", {lu.packed, lu.pivots, first, first + ColumnCount(panel)},
                {BatchOf(panel), ColumnCount(lu.packed)});
  stacks.graph().Assign(panel, copy);
}

// Factors so many columns from the diagonal element `first` on, and exchanges whole rows.
void FactorLuColumns(const Stacks& stacks, const LuFactors& lu, int64_t first, int64_t n) {
  if (stacks.wants_only_types()) return;
  const Tensor a = Columns(Trailing(lu.packed, first), 0, n);
  if (n <= RowCount(a) && IsPanel(a)) return FactorLuPanel(stacks, lu, a, first);
  const int64_t half = n > RowCount(a) ? RowCount(a) : HalfOf(n, kSmallSide / 2);
  FactorLuColumns(stacks, lu, first, half);
  const Tensor left = Columns(a, 0, half);
  const Tensor upper = Rows(Columns(a, half), 0, half);
  SolveTriangular(stacks, {Rows(left, 0, half), true, true}, upper);
  if (half == RowCount(a)) return;
  stacks.SubtractProduct(Trailing(a, half), Rows(left, half), upper);
  FactorLuColumns(stacks, lu, first + half, n - half);
}

}  // namespace

void SolveTriangular(const Stacks& stacks, const Triangle& a, const Tensor& b) {
  if (stacks.wants_only_types()) return;
  const int64_t n = RowCount(b);
  if (n <= kSmallSide) return Substitute(stacks, a, b);
  const int64_t half = HalfOf(n, kSmallSide);
  std::array<std::array<int64_t, 2>, 2> parts = {{{0, half}, {half, n}}};
  if (!a.is_lower) std::swap(parts[0], parts[1]);
  const auto block = [&](size_t i, size_t j) {
    return Columns(Rows(a.matrices, parts[i][0], parts[i][1]), parts[j][0], parts[j][1]);
  };
  const auto side = [&](size_t i) { return Rows(b, parts[i][0], parts[i][1]); };
  SolveTriangular(stacks, {block(0, 0), a.is_lower, a.has_unit_diagonal}, side(0));
  stacks.SubtractProduct(side(1), block(1, 0), side(0));
  SolveTriangular(stacks, {block(1, 1), a.is_lower, a.has_unit_diagonal}, side(1));
}

Tensor FactorCholesky(const Stacks& stacks, const Tensor& x) {
  Tensor a = stacks.WorkingCopy(x, Order::kColumnMajor);
  if (a.layout.count() > 0) FactorCholeskyColumns(stacks, a);
  return a;
}

LuFactors FactorLu(const Stacks& stacks, const Tensor& x) {
  const bool is_panel = IsPanel(x);
  LuFactors lu{stacks.WorkingCopy(x, is_panel ? Order::kColumnMajor : Order::kRowMajor),
               stacks.Workspace(DType::kInt32, Diagonal(x).shape())};
  if (x.layout.count() == 0) return lu;
  is_panel ? stacks.LaunchTeams("lu", {lu.packed, lu.pivots, int64_t{0}}, RowCount(x))
           : FactorLuColumns(stacks, lu, 0, ColumnCount(x));
  return lu;
}

void ExchangeRows(const Stacks& stacks, const LuFactors& lu, const Tensor& b) {
  stacks.Launch("swap_rows", {b, lu.pivots, int64_t{0}, lu.pivots.shape()[1]},
                {BatchOf(b), ColumnCount(b)});
}

Tensor SolveLu(const Stacks& stacks, const LuFactors& lu, const Tensor& b) {
  Tensor x = stacks.WorkingCopy(b, Order::kRowMajor);
  if (x.layout.count() == 0) return x;
  ExchangeRows(stacks, lu, x);
  SolveTriangular(stacks, {lu.packed, true, true}, x);
  SolveTriangular(stacks, {lu.packed, false}, x);
  return x;
}

Determinants DeterminantsOf(const Stacks& stacks, const LuFactors& lu) {
  const Dims batch = {BatchOf(lu.packed)};
  const auto make = [&](DType dtype) {
    return stacks.graph().Temporary(dtype, Layout::RowMajor(batch));
  };
  const DType dtype = lu.packed.dtype;
  Determinants all{make(dtype), make(PartOf(dtype)), make(dtype)};
  stacks.Launch("determinant", {lu.packed, lu.pivots, all.signs, all.logarithms, all.values},
                batch);
  return all;
}

}  // namespace sw::linalg
