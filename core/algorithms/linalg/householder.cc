#include "core/algorithms/linalg/householder.h"

#include <algorithm>

#include "core/algorithms/linalg/held.h"
#include "core/algorithms/linalg/triangular.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"

namespace sw::linalg {
namespace {

constexpr int64_t kReflectorsInBlock = 96;
constexpr int64_t kStepsInPanel = 16;

// Those from `start` on act only on the rows from `start` on.
Reflectors SomeOf(const Reflectors& q, int64_t start, int64_t stop) {
  return {Columns(Rows(q.packed, start), start, stop), Sliced(q.taus, 1, start, stop)};
}

// Whether registers do better than products. A workgroup that holds few of many columns would spend
// its time fetching reflectors.
bool ReflectsInRegisters(const Stacks& stacks, const Tensor& c) {
  constexpr int64_t kFewestColumns = 8;
  return held::QrPanelWidth(stacks, c) >=
         (ColumnCount(c) <= kReflectorsInBlock ? 1 : kFewestColumns);
}

Tensor VectorsOf(const Stacks& stacks, const Reflectors& q) {
  return stacks.WorkingCopy(stacks.UnitLower(Columns(q.packed, 0, q.taus.shape()[1])),
                            Order::kColumnMajor);
}

// T V^H c, or the same with T^H, where the rows that c lacks are zeros. T is (I + D U)^-1 D, where
// D has the taus and U lies above the diagonal of V^H V.
Tensor WeightsOf(const Stacks& stacks, const Reflectors& q, const Tensor& v, const Tensor& c,
                 bool is_adjoint) {
  const Tensor adjoint = stacks.Adjoint(v);
  const Tensor taus = WithNewAxis(is_adjoint ? stacks.Conjugate(q.taus) : q.taus, 2);
  const auto scaled_dots = [&](const Tensor& x) {
    const Tensor dots = stacks.Product(Columns(adjoint, 0, RowCount(x)), x);
    return stacks.WorkingCopy(stacks.Apply("multiply", {dots, taus}), Order::kRowMajor);
  };
  const Triangle triangle{scaled_dots(v), /*is_lower=*/is_adjoint, /*has_unit_diagonal=*/true};
  Tensor weights = scaled_dots(c);
  SolveTriangular(stacks, triangle, weights);
  return weights;
}

// c = Q c, or Q^H c.
void ReflectByBlock(const Stacks& stacks, const Reflectors& q, const Tensor& c, bool is_adjoint) {
  if (ReflectsInRegisters(stacks, c)) {
    return held::MultiplyByQ(stacks, q.packed, q.taus, c, is_adjoint, /*is_identity=*/false);
  }
  const Tensor v = VectorsOf(stacks, q);
  stacks.SubtractProduct(c, v, WeightsOf(stacks, q, v, c, is_adjoint));
}

// The first columns of Q times a square, for one block of reflectors. It never touches the zeros
// below that square.
Tensor QTimesSquare(const Stacks& stacks, const Reflectors& q, const Tensor& square) {
  const Tensor v = VectorsOf(stacks, q);
  const Tensor weights = WeightsOf(stacks, q, v, square, /*is_adjoint=*/false);
  Tensor product = stacks.Product(v, stacks.Apply("negative", {weights}));
  const Tensor top = Rows(product, 0, RowCount(square));
  stacks.graph().Assign(top, stacks.Apply("add", {top, square}));
  return product;
}

// Q times the first so many columns of the identity, whose corner may be replaced.
Tensor FormQ(const Stacks& stacks, const Reflectors& q, int64_t columns,
             const std::optional<Tensor>& corner) {
  constexpr int64_t kFewestForProducts = 8;
  const Tensor& a = q.packed;
  const int64_t k = q.taus.shape()[1];
  const bool is_one_block = columns == k && kFewestForProducts < k && k <= kReflectorsInBlock;
  if (is_one_block && RowCount(a) > kSmallSide && !ReflectsInRegisters(stacks, Columns(a, 0, k))) {
    return QTimesSquare(stacks, q, corner ? *corner : stacks.Identity(a.dtype, {BatchOf(a), k, k}));
  }
  Tensor c = stacks.WorkingCopy(stacks.Identity(a.dtype, {BatchOf(a), RowCount(a), columns}),
                                k <= kSmallSide ? Order::kColumnMajor : Order::kRowMajor);
  if (corner) stacks.graph().Assign(Columns(Rows(c, 0, k), 0, k), *corner);
  MultiplyByQ(stacks, q, c, !corner);
  return c;
}

// The columns of `a` that are factored before the rest is reflected.
int64_t FirstQrBlock(const Stacks& stacks, const Tensor& a) {
  const int64_t n = ColumnCount(a);
  const int64_t held_width = held::QrPanelWidth(stacks, a);
  if (held_width > 0) return n <= kReflectorsInBlock ? std::min(held_width, n) : kReflectorsInBlock;
  return IsPanel(a) ? n : std::min(HalfOf(n, kSmallSide / 2), kReflectorsInBlock);
}

void FactorQrColumns(const Stacks& stacks, const Reflectors& q) {
  if (stacks.wants_only_types()) return;
  const Tensor& a = q.packed;
  if (FirstQrBlock(stacks, a) == ColumnCount(a)) {
    return held::QrPanelWidth(stacks, a) > 0 ? held::FactorQrPanel(stacks, a, q.taus)
                                             : stacks.LaunchTeams("qr", {a, q.taus}, RowCount(a));
  }
  for (int64_t j = 0; j < q.taus.shape()[1];) {
    const int64_t stop = std::min(j + FirstQrBlock(stacks, Trailing(a, j)), RowCount(a));
    const Reflectors block = SomeOf(q, j, stop);
    FactorQrColumns(stacks, block);
    if (stop < ColumnCount(a)) ReflectByBlock(stacks, block, Columns(Rows(a, j), stop), true);
    j = stop;
  }
}

// The number of blocks of rows for TSQR. Their Rs together have at most half of the rows.
int64_t RowBlocksFor(const Stacks& stacks, const Tensor& x) {
  constexpr int64_t kFewestRows = 1024;
  const int64_t held_rows = held::QrPanelHeight(stacks, x);
  if (held_rows >= 4 * ColumnCount(x)) return CeilDivide(RowCount(x), held_rows);
  return std::max<int64_t>(RowCount(x) / std::max(8 * ColumnCount(x), kFewestRows), 1);
}

// A stack of each matrix's blocks of rows, where zeros fill up the last ones.
Tensor CutIntoRowBlocks(const Stacks& stacks, const Tensor& x, int64_t blocks) {
  Graph& graph = stacks.graph();
  const int64_t rows = CeilDivide(RowCount(x), blocks);
  const int64_t whole = RowCount(x) / rows;
  const int64_t rest = RowCount(x) - (whole * rows);
  Tensor cut =
      stacks.Workspace(x.dtype, {BatchOf(x) * blocks, rows, ColumnCount(x)}, Order::kColumnMajor);
  const Tensor by_matrix = WithSplitAxis(cut, 0, blocks);
  graph.Assign(Sliced(by_matrix, 1, 0, whole), WithSplitAxis(Rows(x, 0, whole * rows), 1, rows));
  if (whole == blocks) return cut;
  const Tensor others = Sliced(by_matrix, 1, whole, blocks);
  graph.Assign(others, Filled(graph, Dims(), x.dtype, false));
  graph.Assign(Sliced(Sliced(others, 1, 0, 1), 2, 0, rest), WithNewAxis(Rows(x, whole * rows), 1));
  return cut;
}

// One side of a reduction to band form: the reflectors that clear the columns of a matrix M.
struct BandSide {
  Tensor matrices;  // M, or its conjugate
  bool is_conjugate;
  int64_t shift;  // from the diagonal to the last element that stays
  Reflectors reflectors;
};

BandSide NewBandSide(const Stacks& stacks, const Tensor& a, bool is_of_rows) {
  const Tensor zero = Filled(stacks.graph(), Dims(), a.dtype, false);
  const auto zeros = [&](const Dims& shape) {
    return stacks.WorkingCopy(zero.WithLayout(Broadcast(zero.layout, shape)), Order::kColumnMajor);
  };
  return {is_of_rows ? Transposed(a) : a,
          is_of_rows,
          is_of_rows ? 1 : 0,
          {zeros(a.shape()), zeros(Diagonal(a).shape())}};
}

// The steps of a panel leave the matrix as it is, and gather their changes in two factors.
struct BandPanel {
  int64_t first;
  Tensor left;
  Tensor right;
};

// Clears one more column of M - L R^H. `extra` counts the columns that this step has added already.
void AddBandStep(const Stacks& stacks, const BandSide& side, const BandPanel& panel,
                 const Scalar& step, int64_t extra, bool is_hermitian) {
  const Tensor m = Trailing(side.matrices, panel.first);
  const auto [packed, taus] = SomeOf(side.reflectors, panel.first, kToEnd);
  const Tensor v = stacks.graph().Temporary(m.dtype, Layout::RowMajor(Diagonal(m).shape()));
  stacks.LaunchTeams(
      "next_reflector",
      {m, panel.left, panel.right, packed, taus, v, step, side.shift, extra, side.is_conjugate},
      RowCount(m));
  const auto times_v = [&](const Tensor& a) {
    return Reshaped(stacks.graph(), stacks.Product(a, WithNewAxis(v, 2)), {BatchOf(a), -1});
  };
  const Tensor product = times_v(side.is_conjugate ? Transposed(m) : stacks.Adjoint(m));
  const Tensor dots = times_v(stacks.Adjoint(panel.left));
  stacks.LaunchTeams("next_update",
                     {product, dots, taus, panel.left, panel.right, step, extra, is_hermitian},
                     RowCount(m));
}

// Calls `add_step` once for each panel of `a`, within a loop over the panel's columns.
void ReduceToBand(const Stacks& stacks, const Tensor& a,
                  const std::function<void(const BandPanel&, const Scalar& step)>& add_step) {
  if (stacks.wants_only_types()) return;
  for (int64_t first = 0; first < RowCount(a); first += kStepsInPanel) {
    const int64_t rest = RowCount(a) - first;
    const int64_t steps = std::min(kStepsInPanel, rest);
    const auto factor = [&] {
      const Dims shape = {BatchOf(a), 2 * kStepsInPanel, rest};
      return Transposed(Filled(stacks.graph(), shape, a.dtype, false));
    };
    const BandPanel panel{first, factor(), factor()};
    stacks.Repeat(steps, [&](const Scalar& step) { add_step(panel, step); });
    stacks.SubtractProduct(Trailing(a, first + steps), Rows(panel.left, steps),
                           stacks.Adjoint(Rows(panel.right, steps)));
  }
}

Tensor RealDiagonal(const Tensor& x) {
  return IsComplex(x.dtype) ? PartView(Diagonal(x), 0) : Diagonal(x);
}

BandForm BandFormOf(const Reflectors& of_rows, const std::optional<Reflectors>& of_columns) {
  const Tensor below = Rows(of_rows.packed, 1);
  const int64_t count = RowCount(below);
  const Reflectors right = {Columns(below, 0, count), Sliced(of_rows.taus, 1, 0, count)};
  return {RealDiagonal(of_columns.value_or(of_rows).packed), RealDiagonal(below),
          of_columns.value_or(right), right, of_columns.has_value()};
}

}  // namespace

void MultiplyByQ(const Stacks& stacks, const Reflectors& q, const Tensor& c, bool is_identity) {
  if (stacks.wants_only_types()) return;
  if (ReflectsInRegisters(stacks, c)) {
    return held::MultiplyByQ(stacks, q.packed, q.taus, c, /*is_adjoint=*/false, is_identity);
  }
  if (IsPanel(Columns(q.packed, 0, q.taus.shape()[1])) && IsPanel(c)) {
    return stacks.LaunchTeams("multiply_by_q", {q.packed, q.taus, c, is_identity}, RowCount(c));
  }
  for (int64_t block = CeilDivide(q.taus.shape()[1], kReflectorsInBlock); block-- > 0;) {
    const int64_t j = block * kReflectorsInBlock;
    ReflectByBlock(stacks, SomeOf(q, j, j + kReflectorsInBlock),
                   is_identity ? Trailing(c, j) : Rows(c, j), false);
  }
}

Qr::Qr(const Stacks& stacks, const Tensor& x, bool is_complete)
    : stacks_(stacks), shape_(x.shape()), is_complete_(is_complete) {
  const int64_t blocks = is_complete ? 1 : RowBlocksFor(stacks, x);
  const Tensor a =
      blocks > 1 ? CutIntoRowBlocks(stacks, x, blocks) : stacks.WorkingCopy(x, Order::kColumnMajor);
  reflectors_ = {a, stacks.Workspace(x.dtype, Diagonal(a).shape())};
  FactorQrColumns(stacks, reflectors_);
  if (blocks == 1) return;
  const Dims stacked = {BatchOf(x), blocks * ColumnCount(x), ColumnCount(x)};
  of_blocks_ = std::make_unique<Qr>(stacks, Reshaped(stacks.graph(), OwnR(), stacked), false);
}

Tensor Qr::OwnR() const {
  return stacks_.Upper(Rows(reflectors_.packed, 0, reflectors_.taus.shape()[1]));
}

Tensor Qr::R() const { return of_blocks_ ? of_blocks_->R() : OwnR(); }

Tensor Qr::Q(const std::optional<Tensor>& factor) const {
  Graph& graph = stacks_.graph();
  const Tensor& a = reflectors_.packed;
  const int64_t k = reflectors_.taus.shape()[1];
  const std::optional<Tensor> corner =
      of_blocks_ ? Reshaped(graph, of_blocks_->Q(factor), {BatchOf(a), k, k}) : factor;
  const Tensor q = FormQ(stacks_, reflectors_, is_complete_ ? RowCount(a) : k, corner);
  return Rows(Reshaped(graph, q, {shape_[0], -1, ColumnCount(q)}), 0, shape_[1]);
}

BandForm Tridiagonalize(const Stacks& stacks, const Tensor& hermitian) {
  const Tensor a = stacks.WorkingCopy(hermitian, Order::kRowMajor);
  const BandSide rows = NewBandSide(stacks, a, true);
  ReduceToBand(stacks, a, [&](const BandPanel& panel, const Scalar& step) {
    AddBandStep(stacks, rows, panel, step, 0, true);
  });
  return BandFormOf(rows.reflectors, std::nullopt);
}

// Clearing a row of A is clearing a column of its adjoint, for which the factors change places.
BandForm Bidiagonalize(const Stacks& stacks, const Tensor& x) {
  const Tensor a = stacks.WorkingCopy(x, Order::kRowMajor);
  const BandSide columns = NewBandSide(stacks, a, false);
  const BandSide rows = NewBandSide(stacks, a, true);
  ReduceToBand(stacks, a, [&](const BandPanel& panel, const Scalar& step) {
    AddBandStep(stacks, columns, panel, step, 0, false);
    AddBandStep(stacks, rows, {panel.first, panel.right, panel.left}, step, 1, false);
  });
  return BandFormOf(rows.reflectors, columns.reflectors);
}

}  // namespace sw::linalg
