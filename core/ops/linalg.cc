#include "core/ops/linalg.h"

#include <algorithm>
#include <numeric>

#include "core/algorithms/linalg/by_eigen.h"
#include "core/algorithms/linalg/householder.h"
#include "core/algorithms/linalg/spectral.h"
#include "core/algorithms/linalg/triangular.h"
#include "core/algorithms/offload/factorisations.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw::linalg {
namespace {

DimSpan LeadingAxes(const Tensor& x) { return DimSpan(x.shape()).first(x.layout.rank() - 2); }

Tensor AsMatrices(const Tensor& x) {
  if (x.layout.rank() >= 2) return x;
  Fail(SW_LINALG_ERROR, "needs at least two axes, not the shape ", ToString(x.shape()));
}

Tensor AsSquares(const Tensor& x) {
  if (AsMatrices(x).shape().back() == x.shape()[x.layout.rank() - 2]) return x;
  Fail(SW_LINALG_ERROR, "needs square matrices, not the shape ", ToString(x.shape()));
}

// Halves are factored in float32, and integers in the default float.
DType FactoredAs(DType dtype, const DeviceTraits& device) {
  return IsInexact(dtype) ? ComputedAs(dtype) : device.DefaultFloat();
}

// Turns a call's arrays into stacks, and stacks into its results.
class MatrixBatch : public Stacks {
 public:
  MatrixBatch(const OpCall& call, DimSpan shape, DType dtype)
      : Stacks(call.graph, FindKernelOp, call.wants_only_types),
        shape_(shape.begin(), shape.end()),
        dtype_(FactoredAs(dtype, call.graph.device())) {}
  MatrixBatch(const OpCall& call, const Tensor& x) : MatrixBatch(call, LeadingAxes(x), x.dtype) {}

  Tensor ToStack(const Tensor& x) const {
    return Gathered(Converted(graph(), x, dtype_), DimSpan(x.shape()).last(2));
  }

  // A new row-major array with the batch's axes.
  Tensor ToResult(const Tensor& stack) const {
    const Dims shape = ShapeWith(DimSpan(stack.shape()).subspan(1));
    Tensor result = CanBeResult(stack) ? stack : graph().Copy(stack, NewLayout(stack.shape()));
    result.layout = NewLayout(shape);
    return result;
  }

  void Refuse(const Tensor& faults, const char* cause) const override {
    if (faults.layout.count() == 0) return;
    const int64_t count = BatchOf(faults);
    const Tensor from_end = Apply("subtract", {count, Positions(graph(), count, 1)});
    const Tensor marks = Apply("where", {faults, from_end, int64_t{0}});
    const Tensor report = graph().Reduce(marks.dtype, AsIs(marks), 0b11, {ir::Op::kMax});
    graph().Add(Check{Reshaped(graph(), report, {}), [count, cause, shape = shape_](int64_t mark) {
                        return Error(SW_LINALG_ERROR,
                                     absl::StrCat(NameMatrix(shape, count - mark), " ", cause));
                      }});
  }

  void RefuseSingular(const Tensor& triangles) const {
    Refuse(Apply("equal", {Diagonal(triangles), 0.0}), "is singular");
  }

 private:
  static std::string NameMatrix(Dims place, int64_t number) {
    if (place.empty()) return "the matrix";
    for (size_t axis = place.size(); axis-- > 0;) {
      const int64_t extent = std::exchange(place[axis], number % place[axis]);
      number /= extent;
    }
    return absl::StrCat("the matrix at ", ToString(place));
  }

  // It must be the call's own, and keep little other memory alive.
  bool CanBeResult(const Tensor& x) const {
    const auto bytes = static_cast<uint64_t>(x.layout.count() * ItemSize(x.dtype));
    return x.storage >= first_storage_ && IsRowMajor(x.layout) && x.layout.offset == 0 &&
           graph().storages()[x.storage].bytes <= bytes + (bytes / 64);
  }

  Dims ShapeWith(DimSpan member) const {
    Dims shape = shape_;
    shape.insert(shape.end(), member.begin(), member.end());
    return shape;
  }

  // Broadcasts the leading axes to the batch's, and makes them one.
  Tensor Gathered(const Tensor& x, DimSpan member) const {
    const Dims whole = ShapeWith(member);
    CheckShape(whole, ItemSize(x.dtype));
    Dims shape = {ElementCount(shape_)};
    shape.insert(shape.end(), member.begin(), member.end());
    return Reshaped(graph(), x.WithLayout(Broadcast(x.layout, whole)), shape);
  }

  const Dims shape_;
  const DType dtype_;
  const int first_storage_ = static_cast<int>(graph().storages().size());
};

// The equations a x = b of a call. Right-hand sides that share a matrix of `a` become its further
// columns, so that each matrix is factored and read once.
class Equations {
 public:
  explicit Equations(const OpCall& call)
      : a(AsSquares(call.tensor(0))),
        batch(call, LeadingAxes(a),
              Promote(FactoredAs(a.dtype, call.graph.device()),
                      FactoredAs(call.tensor(1).dtype, call.graph.device()), call.graph.device())),
        is_vector_(call.tensor(1).layout.rank() == 1),
        b_(BroadcastSides(call.tensor(1))),
        order_(SharedAxesInside()) {}

  Tensor Sides() const {
    const Layout moved = Permute(b_.layout, order_);
    Dims shape = a.shape();
    shape.back() = ElementCount(DimSpan(moved.shape).subspan(PlaceOfRows() + 1));
    return batch.ToStack(Reshaped(batch.graph(), b_.WithLayout(moved), shape));
  }

  Tensor ToResult(const Tensor& solutions) const {
    Tensor x = batch.ToResult(solutions);
    x.layout = Layout::Dense(b_.shape(), order_);
    x = AsResult(batch.graph(), x, x.dtype, Layout::RowMajor(b_.shape()));
    return is_vector_ ? WithoutAxes(x, uint32_t{1} << (x.layout.rank() - 1)) : x;
  }

  const Tensor a;
  const MatrixBatch batch;

 private:
  Tensor BroadcastSides(const Tensor& given) const {
    const Tensor b = is_vector_ ? WithNewAxis(given, 1) : given;
    if (b.layout.rank() < 2 || b.shape()[b.layout.rank() - 2] != a.shape().back()) {
      Fail(SW_INVALID_ARGUMENT, "the right-hand sides need ", a.shape().back(),
           " rows, but have the shape ", ToString(given.shape()));
    }
    Dims shape = BroadcastShapes(LeadingAxes(a), LeadingAxes(b));
    shape.insert(shape.end(), b.shape().end() - 2, b.shape().end());
    CheckShape(shape, sizeof(Complex));
    return BroadcastView(b, shape);
  }

  // The axes of b, with those along which `a` is broadcast moved between the rows and the columns.
  Dims SharedAxesInside() const {
    const auto rank = std::ssize(b_.shape());
    const int64_t lacking = rank - std::ssize(a.shape());
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end() - 1, [&](int64_t axis) {
      return axis == rank - 2 || (axis >= lacking && a.shape()[axis - lacking] != 1);
    });
    return order;
  }

  size_t PlaceOfRows() const {
    return std::ranges::find(order_, std::ssize(order_) - 2) - order_.begin();
  }

  const bool is_vector_;
  const Tensor b_;
  const Dims order_;
};

Operands CholeskyOp(const OpCall& call) {
  const MatrixBatch batch(call, AsSquares(call.tensor(0)));
  const bool is_upper = call.option<bool>(1).value_or(false);
  // U^H U = X means that the transpose of U is the factor of the transpose of X.
  const auto oriented = [&](const Tensor& x) { return is_upper ? Transposed(x) : x; };
  const Tensor l = offload::Cholesky(batch, oriented(batch.ToStack(call.tensor(0))));
  batch.Refuse(batch.Apply("less_equal", {batch.Apply("real", {Diagonal(l)}), 0.0}),
               "is not positive definite");
  return batch.ToResult(oriented(batch.Lower(l)));
}

Operands LuOp(const OpCall& call) {
  const MatrixBatch batch(call, AsMatrices(call.tensor(0)));
  const Tensor x = batch.ToStack(call.tensor(0));
  const LuFactors lu = offload::Lu(batch, x);
  const int64_t k = lu.pivots.shape()[1];
  const Tensor rows = BroadcastView(call.graph.Iota(RowCount(x)), {{BatchOf(x), RowCount(x)}});
  const Tensor order = batch.WorkingCopy(rows, Order::kRowMajor);
  ExchangeRows(batch, lu, WithNewAxis(order, 2));
  return Tensors{batch.ToResult(order), batch.ToResult(batch.UnitLower(Columns(lu.packed, 0, k))),
                 batch.ToResult(batch.Upper(Rows(lu.packed, 0, k)))};
}

Operands SolveOp(const OpCall& call) {
  const Equations equations(call);
  const MatrixBatch& batch = equations.batch;
  const LuFactors lu = offload::Lu(batch, batch.ToStack(equations.a));
  batch.RefuseSingular(lu.packed);
  return equations.ToResult(offload::LuSolutions(batch, lu, equations.Sides()));
}

Operands SolveTriangularOp(const OpCall& call) {
  const Equations equations(call);
  const MatrixBatch& batch = equations.batch;
  const Tensor a = batch.ToStack(equations.a);
  const Triangle triangle{a, call.option<bool>(2).value_or(false),
                          call.option<bool>(3).value_or(false)};
  if (!triangle.has_unit_diagonal) batch.RefuseSingular(a);
  return equations.ToResult(offload::TriangularSolutions(batch, triangle, equations.Sides()));
}

Operands InverseOp(const OpCall& call) {
  const MatrixBatch batch(call, AsSquares(call.tensor(0)));
  const Tensor x = batch.ToStack(call.tensor(0));
  const LuFactors lu = offload::Lu(batch, x);
  batch.RefuseSingular(lu.packed);
  return batch.ToResult(offload::LuSolutions(batch, lu, batch.Identity(x.dtype, x.shape())));
}

Operands DeterminantOp(const OpCall& call, bool as_logarithm) {
  const MatrixBatch batch(call, AsSquares(call.tensor(0)));
  const Determinants all = DeterminantsOf(batch, offload::Lu(batch, batch.ToStack(call.tensor(0))));
  if (!as_logarithm) return batch.ToResult(all.values);
  return Tensors{batch.ToResult(all.signs), batch.ToResult(all.logarithms)};
}

Operands QrOp(const OpCall& call, bool wants_q) {
  const MatrixBatch batch(call, AsMatrices(call.tensor(0)));
  const Tensor x = batch.ToStack(call.tensor(0));
  const bool is_complete = wants_q && call.option<bool>(1).value_or(false);
  const int64_t k = std::min(RowCount(x), ColumnCount(x));
  const int64_t inner = is_complete ? RowCount(x) : k;
  Tensors results;
  const Tensor r = Filled(call.graph, Dims{BatchOf(x), inner, ColumnCount(x)}, x.dtype, false);
  if (x.layout.count() == 0) {
    if (wants_q) results.push_back(batch.Identity(x.dtype, {BatchOf(x), RowCount(x), inner}));
    results.push_back(r);
  } else if (const auto taken = offload::TryQr(batch, x, inner, wants_q)) {
    if (taken->q) results.push_back(*taken->q);
    results.push_back(taken->r);
  } else {
    const Qr qr(batch, x, is_complete);
    if (wants_q) results.push_back(qr.Q());
    if (inner > k) call.graph.Assign(Rows(r, 0, k), qr.R());
    results.push_back(inner > k ? r : qr.R());
  }
  for (Tensor& result : results) result = batch.ToResult(result);
  return results;
}

Tensor NoValues(const MatrixBatch& batch, const Tensor& x) {
  return batch.Workspace(PartOf(x.dtype), Diagonal(x).shape());
}

Operands EigensystemResults(const MatrixBatch& batch, const Eigensystem& system,
                            bool wants_vectors) {
  if (!wants_vectors) return batch.ToResult(system.values);
  return Tensors{batch.ToResult(system.values), batch.ToResult(system.vectors)};
}

Operands HermitianOp(const OpCall& call, bool wants_vectors) {
  const MatrixBatch batch(call, AsSquares(call.tensor(0)));
  const Tensor given = batch.ToStack(call.tensor(0));
  const Tensor x = call.option<bool>(1).value_or(false) ? batch.Adjoint(given) : given;
  const Eigensystem system = x.layout.count() == 0 ? Eigensystem{NoValues(batch, x), x}
                                                   : SolveHermitian(batch, x, wants_vectors);
  return EigensystemResults(batch, system, wants_vectors);
}

Operands GeneralEigenOp(const OpCall& call, bool wants_vectors) {
  const MatrixBatch batch(call, AsSquares(call.tensor(0)));
  const Tensor x = batch.ToStack(call.tensor(0));
  const auto [system, failures] =
      SolveByEigen(call.graph, x, /*is_hermitian=*/false, wants_vectors);
  batch.Refuse(failures, "has a NaN or an infinity, or its eigenvalues do not converge");
  return EigensystemResults(batch, system, wants_vectors);
}

Operands SvdOp(const OpCall& call, SingularVectors wanted) {
  const MatrixBatch batch(call, AsMatrices(call.tensor(0)));
  const Tensor x = batch.ToStack(call.tensor(0));
  const auto identity = [&](int64_t side) {
    const int64_t k = wanted == SingularVectors::kComplete ? side : Diagonal(x).shape()[1];
    return batch.Identity(x.dtype, {BatchOf(x), side, k});
  };
  const Svd svd = x.layout.count() == 0
                      ? Svd{identity(RowCount(x)), NoValues(batch, x), identity(ColumnCount(x))}
                      : FactorSvd(batch, x, wanted);
  if (wanted == SingularVectors::kNone) return batch.ToResult(svd.values);
  return Tensors{batch.ToResult(svd.u), batch.ToResult(svd.values),
                 batch.ToResult(batch.Adjoint(svd.v))};
}

Operands RankOp(const OpCall& call) {
  const Tensor& values = call.tensor(0);
  if (values.layout.rank() == 0) Fail(SW_INVALID_ARGUMENT, "the values need an axis");
  const DimSpan shape = DimSpan(values.shape()).first(values.layout.rank() - 1);
  const MatrixBatch batch(call, shape, values.dtype);
  const Tensor rows = Reshaped(call.graph, values, {ElementCount(shape), values.shape().back()});
  batch.Refuse(batch.Apply("isnan", {rows}), "has a NaN or an infinity, and so no rank");
  Operand threshold = call.operand(1);
  if (auto* each = std::get_if<Tensor>(&threshold); each != nullptr && each->layout.rank() > 0) {
    each->layout.shape.push_back(1);
    each->layout.strides.push_back(0);
  }
  const Tensor is_above = batch.Apply("greater", {values, threshold});
  const DType type = call.graph.device().DefaultInteger();
  const uint32_t last = uint32_t{1} << (is_above.layout.rank() - 1);
  if (is_above.shape().back() == 0) {
    return Filled(call.graph, WithoutAxes(is_above, last).shape(), type, false);
  }
  return WithoutAxes(call.graph.Reduce(type, {is_above, type}, last, {ir::Op::kAdd}), last);
}

// The build function of a row whose op shares its code with another.
template <auto kFunction, auto kChoice>
Operands With(const OpCall& call) {
  return kFunction(call, kChoice);
}

Operands SvdWithVectors(const OpCall& call) {
  const bool is_complete = call.option<bool>(1).value_or(true);
  return SvdOp(call, is_complete ? SingularVectors::kComplete : SingularVectors::kReduced);
}

constexpr Parameter Switch(const char* name, const char* default_value = "False") {
  return {name, SW_PARAMETER_BOOL, default_value};
}

void AddRows(std::vector<Op>& ops) {
  const auto add = [&](const char* name, const char* summary, Operands (*build)(const OpCall&),
                       std::initializer_list<Parameter> parameters,
                       std::initializer_list<const char*> results = {}) {
    ops.push_back({name, summary, parameters, build});
    ops.back().result_names = results;
  };
  constexpr Parameter kX = kArrayParameter;
  constexpr Parameter kA = {"a", SW_PARAMETER_ARRAY};
  constexpr Parameter kB = {"b", SW_PARAMETER_ARRAY};
  add("linalg_cholesky",
      "The triangular factor of each positive definite matrix, of which only that triangle is "
      "read.",
      CholeskyOp, {kX, Switch("upper")});
  add("linalg_det", "The determinant of each matrix.", With<DeterminantOp, false>, {kX});
  add("linalg_eig",
      "The complex eigenvalues and eigenvectors of each matrix. Only on a CPU driver.",
      With<GeneralEigenOp, true>, {kX}, {"eigenvalues", "eigenvectors"});
  add("linalg_eigh",
      "The ascending eigenvalues and the eigenvectors of each Hermitian matrix, from one triangle.",
      With<HermitianOp, true>, {kX, Switch("upper")}, {"eigenvalues", "eigenvectors"});
  add("linalg_eigvals", "The eigenvalues of linalg_eig alone.", With<GeneralEigenOp, false>, {kX});
  add("linalg_eigvalsh", "The eigenvalues of linalg_eigh alone.", With<HermitianOp, false>,
      {kX, Switch("upper")});
  add("linalg_inv", "The inverse of each matrix.", InverseOp, {kX});
  add("linalg_lu", "LU with partial pivoting: the rows of each matrix, in that order, are L U.",
      LuOp, {kX}, {"order", "L", "U"});
  add("linalg_qr", "The QR factorisation of each matrix. A complete Q is square.", With<QrOp, true>,
      {kX, Switch("complete")}, {"Q", "R"});
  add("linalg_qr_r", "The R of linalg_qr alone.", With<QrOp, false>, {kX});
  add("linalg_rank",
      "How many of each matrix's singular values exceed the threshold, which is one for all or one "
      "for each matrix. A NaN among them is an error.",
      RankOp, {{"values", SW_PARAMETER_ARRAY}, {"threshold", SW_PARAMETER_OPERAND}});
  add("linalg_slogdet", "The sign of each determinant, and the logarithm of its absolute value.",
      With<DeterminantOp, true>, {kX}, {"sign", "logabsdet"});
  add("linalg_solve",
      "The x for which a x = b, where b is one vector or else matrices. Batches are broadcast.",
      SolveOp, {kA, kB});
  add("linalg_solve_triangular", "As linalg_solve, but it reads only one triangle of a.",
      SolveTriangularOp, {kA, kB, Switch("lower"), Switch("unit_diagonal")});
  add("linalg_svd", "The singular value decomposition of each matrix, with descending values.",
      SvdWithVectors, {kX, Switch("full_matrices", "True")}, {"U", "S", "Vh"});
  add("linalg_svdvals", "The singular values of linalg_svd alone.",
      With<SvdOp, SingularVectors::kNone>, {kX});
}

}  // namespace
}  // namespace sw::linalg

void sw::AddLinalgOps(std::vector<Op>& ops) { linalg::AddRows(ops); }
