#include "core/algorithms/linalg/spectral.h"

#include <cmath>
#include <limits>

#include "core/algorithms/linalg/by_eigen.h"
#include "core/algorithms/linalg/householder.h"
#include "core/algorithms/linalg/tridiagonal.h"
#include "core/algorithms/offload/factorisations.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"
#include "core/compiler/math/complex.h"

namespace sw::linalg {
namespace {

// Scales each matrix, without rounding, so that its largest part lies in [1, 2). One that is not
// finite becomes zero, so no kernel meets a NaN, and its results are made NaN afterwards.
class Scaling {
 public:
  Scaling(const Stacks& stacks, const Tensor& x) : stacks_(stacks) {
    Graph& graph = stacks.graph();
    const DType real = PartOf(x.dtype);
    const Tensor sizes = Compute(graph, real, x.dtype, {x}, [](E v) {
      return IsComplex(v[0].type()) ? math::complex::LargerPart(v[0]) : Abs(v[0]);
    });
    const Tensor largest = graph.Reduce(real, {sizes, real}, 0b110, {ir::Op::kMax});
    units_ = Compute(graph, real, real, {largest}, UnitFor);
    scaled_ = stacks.Apply("where", {stacks.Apply("greater", {units_, 0.0}),
                                     stacks.Apply("divide", {x, units_}), 0.0});
  }

  const Tensor& scaled() const { return scaled_; }

  Tensor RestoreValues(const Tensor& values) const {
    return stacks_.Apply("multiply", {values, Reshaped(stacks_.graph(), units_, {-1, 1})});
  }
  Tensor RestoreVectors(const Tensor& vectors) const {
    return Compute(stacks_.graph(), vectors.dtype, vectors.dtype, {vectors, units_},
                   [](E v) { return Select(IsNan(v[1].real()), v[1], v[0]); });
  }

 private:
  const Stacks& stacks_;
  Tensor units_;
  Tensor scaled_;
};

// Every `step`th element of a row of the bands, from `start` on.
void AssignToBand(Graph& graph, const Tensor& bands, int64_t row, int64_t start, int64_t step,
                  const Tensor& elements) {
  const Tensor whole = Rows(bands, row, row + 1);
  const int64_t stop = start + (step * elements.shape()[1]);
  graph.Assign(whole.WithLayout(Slice(whole.layout, 2, start, stop, step)),
               WithNewAxis(elements, 1));
}

// For a bidiagonal form this solves Golub and Kahan's matrix, whose diagonal is zero. Its positive
// eigenvalues are the singular values, and its vectors have those of V and U in turn.
Eigensystem SolveBand(const Stacks& stacks, const BandForm& form, bool wants_vectors) {
  Graph& graph = stacks.graph();
  const int64_t n = form.diagonal.shape()[1];
  const int64_t step = form.is_bidiagonal ? 2 : 1;
  const Dims shape = {BatchOf(form.diagonal), 2, step * n};
  const Tensor bands = Filled(graph, shape, form.diagonal.dtype, false);
  AssignToBand(graph, bands, step - 1, 0, step, form.diagonal);
  AssignToBand(graph, bands, 1, step - 1, step, form.couplings);
  const Scaling scaling(stacks, bands);
  const Tensor scaled = stacks.WorkingCopy(scaling.scaled(), Order::kRowMajor);
  const Eigensystem system = SolveTridiagonal(stacks, scaled, n, wants_vectors);
  return {scaling.RestoreValues(system.values), system.vectors};
}

// Q times the real vectors of a band, where Q may leave out their first rows.
Tensor TransformedBack(const Stacks& stacks, const Reflectors& q, const Tensor& vectors) {
  Tensor c =
      stacks.WorkingCopy(Converted(stacks.graph(), vectors, q.packed.dtype), Order::kRowMajor);
  MultiplyByQ(stacks, q, Rows(c, RowCount(c) - RowCount(q.packed)), false);
  return c;
}

// The vectors of tiny singular values come out of both methods far from orthogonal, or as zeros.
// This makes each orthogonal to those before it, which have larger values. What that changes in a
// vector, times its value, is a rounding error of the largest value.
Tensor Orthonormalized(const Stacks& stacks, const Tensor& vectors) {
  const Qr qr(stacks, vectors, false);
  const Tensor lengths = stacks.Apply("real", {Diagonal(qr.reflectors().packed)});
  return stacks.Apply("multiply",
                      {qr.Q(), WithNewAxis(stacks.Apply("copysign", {1.0, lengths}), 1)});
}

Svd SvdByJacobi(const Stacks& stacks, const Tensor& x, bool wants_vectors) {
  const Tensor a = stacks.WorkingCopy(x, Order::kColumnMajor);
  const Eigensystem unsorted =
      Jacobi(stacks, a, {.is_hermitian = false, .wants_vectors = wants_vectors});
  const auto [values, v] = SortedByValue(stacks, unsorted, true);
  if (!wants_vectors) return {v, values, v};
  return {Orthonormalized(stacks, SortedByValue(stacks, {unsorted.values, a}, true).vectors),
          values, v};
}

Svd SvdByBand(const Stacks& stacks, const Tensor& x, bool wants_vectors) {
  const BandForm form = Bidiagonalize(stacks, x);
  const Eigensystem system = SolveBand(stacks, form, wants_vectors);
  const Tensor values = stacks.Apply("maximum", {Oriented(system.values, 1, true), 0.0});
  if (!wants_vectors) return {system.vectors, values, system.vectors};
  const Tensor both = Oriented(system.vectors, 2, true);
  const auto side = [&](const Reflectors& q, int64_t first) {
    const Tensor own = both.WithLayout(Slice(both.layout, 1, first, kToEnd, 2));
    return TransformedBack(stacks, q, Orthonormalized(stacks, own));
  };
  return {side(form.left, 1), values, side(form.right, 0)};
}

// The matrices have no more columns than rows. A tall one has the values and the V of its R.
Svd SvdOfScaled(const Stacks& stacks, const Tensor& x, SingularVectors wanted) {
  const bool wants_vectors = wanted != SingularVectors::kNone;
  const auto of_square = ColumnCount(x) <= kSmallSide ? SvdByJacobi : SvdByBand;
  if (RowCount(x) == ColumnCount(x)) return of_square(stacks, x, wants_vectors);
  const Qr qr(stacks, x, wanted == SingularVectors::kComplete);
  Svd svd = of_square(stacks, qr.R(), wants_vectors);
  if (wants_vectors) svd.u = qr.Q(svd.u);
  return svd;
}

Eigensystem EigensystemOfScaled(const Stacks& stacks, const Tensor& x, bool wants_vectors) {
  if (PrefersEigenForHermitian(stacks.graph().device(), x)) {
    const auto [system, failures] =
        SolveByEigen(stacks.graph(), x, /*is_hermitian=*/true, wants_vectors);
    stacks.Refuse(failures, kDoesNotConverge);
    return system;
  }
  if (RowCount(x) <= kSmallSide) {
    const Tensor a = stacks.WorkingCopy(x, Order::kColumnMajor);
    return SortedByValue(
        stacks, Jacobi(stacks, a, {.is_hermitian = true, .wants_vectors = wants_vectors}), false);
  }
  const BandForm form = Tridiagonalize(stacks, x);
  Eigensystem system = SolveBand(stacks, form, wants_vectors);
  if (wants_vectors) system.vectors = TransformedBack(stacks, form.right, system.vectors);
  return system;
}

}  // namespace

ir::Value UnitFor(E sizes) {
  const ir::Value size = sizes[0];
  const bool is_narrow = size.type() == DType::kFloat32;
  const double tiny =
      is_narrow ? std::numeric_limits<float>::min() : std::numeric_limits<double>::min();
  const DType word = UnsignedOfBits(Bits(size.type()));
  const ir::Value infinity = size.Like(std::numeric_limits<double>::infinity());
  const ir::Value power =
      Bitcast(Bitcast(Max(size, size.Like(tiny)), word) & Bitcast(infinity, word), size.type());
  return Select(size < infinity, Select(size == size.Like(0), size, power),
                size.Like(std::nan("")));
}

Eigensystem SolveHermitian(const Stacks& stacks, const Tensor& x, bool wants_vectors) {
  const Scaling scaling(stacks, stacks.Hermitian(x));
  const auto [values, vectors] =
      offload::Eigh(stacks, scaling.scaled(), wants_vectors, EigensystemOfScaled);
  return {scaling.RestoreValues(values), scaling.RestoreVectors(vectors)};
}

Svd FactorSvd(const Stacks& stacks, const Tensor& x, SingularVectors wanted) {
  const bool is_wide = RowCount(x) < ColumnCount(x);
  const Scaling scaling(stacks, is_wide ? stacks.Adjoint(x) : x);
  Svd svd = offload::Svd(stacks, scaling.scaled(), wanted, SvdOfScaled);
  if (is_wide) std::swap(svd.u, svd.v);
  return {scaling.RestoreVectors(svd.u), scaling.RestoreValues(svd.values),
          scaling.RestoreVectors(svd.v)};
}

}  // namespace sw::linalg
