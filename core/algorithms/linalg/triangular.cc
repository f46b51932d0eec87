#include "core/algorithms/linalg/triangular.h"

#include <algorithm>

#include "core/algorithms/linalg/held.h"
#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw::linalg {
namespace {

// The side of the largest triangle that one kernel takes.
int64_t LeafSide(const Stacks& stacks, const Tensor& x) {
  return held::Suits(stacks, x) ? held::TriangleSide(x.dtype) : kSmallSide;
}

// An upper triangle is a lower one whose rows and columns run backwards.
void Substitute(const Stacks& stacks, const Triangle& a, const Tensor& b) {
  const Tensor lower = Oriented(Oriented(a.matrices, 1, !a.is_lower), 2, !a.is_lower);
  const Tensor sides = Oriented(b, 1, !a.is_lower);
  if (held::Suits(stacks, b)) return held::Substitute(stacks, lower, sides, a.has_unit_diagonal);
  stacks.Launch("substitute", {lower, sides, a.has_unit_diagonal}, {BatchOf(b), ColumnCount(b)});
}

// c -= l l^H, for a c with at least as many rows as columns, where only its lower part matters.
void UpdateLowerPart(const Stacks& stacks, const Tensor& c, const Tensor& l) {
  const int64_t strip = stacks.graph().device().is_host() ? 192 : 1024;
  for (int64_t j = 0; j < ColumnCount(c); j += strip) {
    stacks.SubtractProduct(Columns(Trailing(c, j), 0, strip), Rows(l, j),
                           stacks.Adjoint(Rows(l, j, std::min(j + strip, ColumnCount(c)))));
  }
}

void FactorCholeskyPanel(const Stacks& stacks, const Tensor& a, const Tensor& l) {
  if (held::Suits(stacks, a)) return held::FactorCholeskyPanel(stacks, a, l);
  const int64_t n = ColumnCount(a);
  const Tensor corner = Rows(a, 0, n);
  stacks.LaunchTeams("cholesky", {corner}, n);
  if (RowCount(a) > n) Substitute(stacks, {stacks.Conjugate(corner), true}, Transposed(Rows(a, n)));
}

// `a` is some columns, from the diagonal down, and `l` is where their factor goes.
void FactorCholeskyColumns(const Stacks& stacks, const Tensor& a, const Tensor& l) {
  if (stacks.wants_only_types()) return;
  if (ColumnCount(a) <= LeafSide(stacks, a)) return FactorCholeskyPanel(stacks, a, l);
  const int64_t half = HalfOf(ColumnCount(a), LeafSide(stacks, a));
  const Tensor left = Columns(l, 0, half);
  FactorCholeskyColumns(stacks, Columns(a, 0, half), left);
  UpdateLowerPart(stacks, Trailing(a, half), Rows(left, half));
  FactorCholeskyColumns(stacks, Trailing(a, half), Trailing(l, half));
}

// Makes the exchanges of some steps in the rows of x.
void ExchangeSomeRows(const Stacks& stacks, const Tensor& pivots, const Tensor& x, int64_t start,
                      int64_t stop) {
  if (held::Suits(stacks, x)) return held::ExchangeRows(stacks, x, pivots, start, stop);
  stacks.Launch("swap_rows", {x, pivots, start, stop}, {BatchOf(x), ColumnCount(x)});
}

// The team kernel wants columns, but on the CPU the matrix is row-major, which suits the exchanges.
void FactorLuPanel(const Stacks& stacks, const LuFactors& lu, const Tensor& panel, int64_t first) {
  const int64_t stop = first + ColumnCount(panel);
  if (held::LuPanelWidth(stacks, panel) > 0) {
    held::FactorLuPanel(stacks, panel, lu.pivots, first);
    return ExchangeSomeRows(stacks, lu.pivots, lu.packed, first, stop);
  }
  const Tensor copy = stacks.WorkingCopy(panel, Order::kColumnMajor);
  stacks.LaunchTeams("lu", {copy, lu.pivots, first}, RowCount(panel));
  ExchangeSomeRows(stacks, lu.pivots, lu.packed, first, stop);
  stacks.graph().Assign(panel, copy);
}

// The columns of `a` that are factored before the rest is updated.
int64_t FirstLuBlock(const Stacks& stacks, const Tensor& a) {
  const int64_t n = ColumnCount(a);
  if (n > RowCount(a)) return RowCount(a);
  const int64_t held_width = held::LuPanelWidth(stacks, a);
  if (held_width == 0) return IsPanel(a) ? n : HalfOf(n, kSmallSide / 2);
  const int64_t leaf = LeafSide(stacks, a);
  if (n <= leaf) return n <= held_width ? n : HalfOf(n, held_width);
  // A leaf at a time takes fewer launches, and halves take fewer passes over memory.
  constexpr int64_t kMostLeaves = 64;
  return n <= kMostLeaves * leaf ? leaf : HalfOf(n, leaf);
}

// Factors so many columns from the diagonal element `first` on, and exchanges whole rows.
void FactorLuColumns(const Stacks& stacks, const LuFactors& lu, int64_t first, int64_t n) {
  if (stacks.wants_only_types()) return;
  const Tensor a = Columns(Trailing(lu.packed, first), 0, n);
  const int64_t half = FirstLuBlock(stacks, a);
  if (half == n) return FactorLuPanel(stacks, lu, a, first);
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
  if (n <= LeafSide(stacks, b)) return Substitute(stacks, a, b);
  const int64_t half = HalfOf(n, LeafSide(stacks, b));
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
  const Tensor a = stacks.WorkingCopy(x, Order::kColumnMajor);
  Tensor l = held::Suits(stacks, a) ? stacks.Workspace(a.dtype, a.shape(), Order::kColumnMajor) : a;
  if (a.layout.count() > 0) FactorCholeskyColumns(stacks, a, l);
  return l;
}

LuFactors FactorLu(const Stacks& stacks, const Tensor& x) {
  const bool has_columns = IsPanel(x) || !stacks.graph().device().is_host();
  LuFactors lu{stacks.WorkingCopy(x, has_columns ? Order::kColumnMajor : Order::kRowMajor),
               stacks.Workspace(DType::kInt32, Diagonal(x).shape())};
  if (x.layout.count() == 0) return lu;
  IsPanel(x) && held::LuPanelWidth(stacks, lu.packed) == 0
      ? stacks.LaunchTeams("lu", {lu.packed, lu.pivots, int64_t{0}}, RowCount(x))
      : FactorLuColumns(stacks, lu, 0, ColumnCount(x));
  return lu;
}

void ExchangeRows(const Stacks& stacks, const LuFactors& lu, const Tensor& b) {
  ExchangeSomeRows(stacks, lu.pivots, b, 0, lu.pivots.shape()[1]);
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
