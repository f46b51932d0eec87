#include "core/algorithms/offload/factorisations.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/offload/offer.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/graph/control.h"
#include "core/compiler/graph/promotion.h"
#include "stridewise/offload.h"

namespace sw::offload {
namespace {

using linalg::BatchOf;
using linalg::ColumnCount;
using linalg::RowCount;

bool MayOffer(const Stacks& stacks, const Tensor& x) {
  return !stacks.wants_only_types() && x.layout.count() > 0 && MayOffload(stacks.graph().device());
}

// An op over the stack x, which takes about as long as so many products of its size.
class StackOffer : public Offer {
 public:
  StackOffer(const Stacks& stacks, const char* name, const Tensor& x, double products = 1)
      : Offer(stacks.graph(), name,
              products * CostOfProduct(BatchOf(x), RowCount(x), ColumnCount(x),
                                       std::min(RowCount(x), ColumnCount(x)), x.dtype)),
        stacks_(stacks),
        batch_(BatchOf(x)) {}

  Tensor Overwrite(const Tensor& x) {
    return Copy(x, ColumnMajor(RowCount(x), ColumnCount(x)), SW_ACCESS_READ | SW_ACCESS_WRITE);
  }
  void ReadMatrices(const Tensor& x) {
    const Layout layout = ColumnMajor(RowCount(x), ColumnCount(x));
    if (x.layout == layout && CanOffer(stacks_.graph(), x)) return Add(x, SW_ACCESS_READ);
    Copy(x, layout, SW_ACCESS_READ);
  }
  Tensor Matrices(DType dtype, int64_t rows, int64_t columns) {
    return Result(dtype, ColumnMajor(rows, columns));
  }
  Tensor Vectors(DType dtype, int64_t length) {
    return Result(dtype, Layout::RowMajor(Dims{batch_, length}));
  }
  // With two axes of extent 1.
  Tensor Info() {
    return WithNewAxis(WithNewAxis(Result(DType::kInt32, Layout::RowMajor(Dims{batch_})), 1), 1);
  }

  bool TryAddToGraph() {
    if (!IsTaken()) return false;
    AddToGraph();
    return true;
  }

 private:
  Layout ColumnMajor(int64_t rows, int64_t columns) const {
    return Layout::Dense(Dims{batch_, rows, columns}, Dims{0, 2, 1});
  }

  const Stacks& stacks_;
  const int64_t batch_;
};

// For each matrix, with two axes of extent 1.
Tensor HasNan(const Stacks& stacks, const Tensor& x) {
  return stacks.graph().Reduce(DType::kBool, {stacks.Apply("isnan", {x}), DType::kBool}, 0b110,
                               {ir::Op::kMax});
}

Tensor All(const Stacks& stacks, const Tensor& truths) {
  Graph& graph = stacks.graph();
  return Reshaped(graph, graph.Reduce(DType::kBool, {truths, DType::kBool}, 0b111, {ir::Op::kMin}),
                  {});
}

// Whether the matrices agree within a small multiple of n epsilon, times `scale`.
Tensor AreClose(const Stacks& stacks, const Tensor& a, const Tensor& b, const Operand& scale) {
  const double epsilon = PartOf(a.dtype) == DType::kFloat32 ? FLT_EPSILON : DBL_EPSILON;
  const double unit = 4 * epsilon * static_cast<double>(ColumnCount(a) + 8);
  const Tensor errors = stacks.Apply("abs", {stacks.Apply("subtract", {a, b})});
  return All(stacks, stacks.Apply("less_equal", {stacks.Apply("divide", {errors, unit}), scale}));
}

Tensor IsOrthonormal(const Stacks& stacks, const Tensor& basis) {
  const Tensor products = stacks.Product(stacks.Adjoint(basis), basis);
  return AreClose(stacks, products, stacks.Identity(basis.dtype, products.shape()), 1.0);
}

// Whether x v = u diag(values).
Tensor Solves(const Stacks& stacks, const Tensor& x, const linalg::Svd& parts) {
  const Tensor values = WithNewAxis(parts.values, 1);
  const Tensor sizes = stacks.Apply("abs", {values});
  const Tensor scaled =
      stacks.Apply("multiply", {linalg::Columns(parts.u, 0, ColumnCount(x)), values});
  return AreClose(stacks, stacks.Product(x, parts.v), scaled,
                  stacks.graph().Reduce(sizes.dtype, {sizes, sizes.dtype}, 0b100, {ir::Op::kMax}));
}

// Adds a branch that is taken unless each info is 0 and all of `tests` hold. The host waits for
// that.
//
// The tests cost a few products, which is little beside the op. Without them, cuSOLVER's
// eigenvectors of a matrix of ones would be off by up to a third, since its reflectors underflow.
void IfUnsound(const Stacks& stacks, const Tensor& info, std::initializer_list<Tensor> tests,
               const std::function<void()>& repair) {
  Graph& graph = stacks.graph();
  Tensor is_sound = All(stacks, stacks.Apply("equal", {info, int64_t{0}}));
  for (const Tensor& test : tests) is_sound = stacks.Apply("logical_and", {is_sound, test});
  graph.Add(Control{.kind = Control::Kind::kIf,
                    .operands = {is_sound},
                    .first_storage = static_cast<int>(graph.storages().size())});
  graph.Add(Control{Control::Kind::kElse});
  repair();
  graph.Add(Control{Control::Kind::kEnd});
}

// For each column, the power of two of its largest element, or 1 if that is no normal number.
Tensor UnitsOfColumns(const Stacks& stacks, const Tensor& x) {
  const Tensor sizes = stacks.Apply("abs", {x});
  const DType real = sizes.dtype;
  const Tensor largest = stacks.graph().Reduce(real, {sizes, real}, 0b010, {ir::Op::kMax});
  return Compute(stacks.graph(), real, real, {largest}, [](E v) {
    const ir::Value unit = linalg::UnitFor(v);
    return Select(unit > unit.Like(0), unit, unit.Like(1));
  });
}

// An iterative method takes about so many products.
constexpr double kIterations = 20;

}  // namespace

// A library fails for a NaN too, but that must give NaNs where an indefinite matrix gives zeros.
Tensor Cholesky(const Stacks& stacks, const Tensor& x) {
  if (!MayOffer(stacks, x)) return FactorCholesky(stacks, x);
  StackOffer offer(stacks, SW_OFFLOAD_CHOLESKY, x);
  const Tensor l = offer.Overwrite(x);
  const Tensor info = offer.Info();
  if (!offer.TryAddToGraph()) return FactorCholesky(stacks, x);
  const Tensor has_nan = HasNan(stacks, stacks.Lower(x));
  const Tensor factor = stacks.Apply("where", {stacks.Apply("equal", {info, int64_t{0}}), l, 0.0});
  return stacks.Apply("where", {has_nan, std::nan(""), factor});
}

// A library may make anything of a NaN. But the pivots become indexes of our kernels, and the
// diagonal decides whether the matrix is singular.
linalg::LuFactors Lu(const Stacks& stacks, const Tensor& x) {
  if (!MayOffer(stacks, x)) return FactorLu(stacks, x);
  StackOffer offer(stacks, SW_OFFLOAD_LU, x);
  const Tensor packed = offer.Overwrite(x);
  const Tensor pivots = offer.Vectors(DType::kInt32, std::min(RowCount(x), ColumnCount(x)));
  if (!offer.TryAddToGraph()) return FactorLu(stacks, x);
  const Tensor diagonal = linalg::Diagonal(packed);
  const Tensor has_nan = Reshaped(stacks.graph(), HasNan(stacks, x), {BatchOf(x), 1});
  stacks.graph().Assign(diagonal, stacks.Apply("where", {has_nan, std::nan(""), diagonal}));
  const ElementFunction from_zero = [](E v) {
    const ir::Value one = v[0].Like(1);
    return Min(Max(v[0], one), v[1]) - one;
  };
  return {packed,
          Compute(stacks.graph(), DType::kInt32, DType::kInt32, {pivots, RowCount(x)}, from_zero)};
}

Tensor LuSolutions(const Stacks& stacks, const linalg::LuFactors& lu, const Tensor& b) {
  if (!MayOffer(stacks, b)) return SolveLu(stacks, lu, b);
  Graph& graph = stacks.graph();
  StackOffer offer(stacks, SW_OFFLOAD_LU_SOLVE, lu.packed);
  offer.ReadMatrices(lu.packed);
  const Tensor pivots = graph.Temporary(DType::kInt32, Layout::RowMajor(lu.pivots.shape()));
  offer.Add(pivots, SW_ACCESS_READ);
  Tensor x = offer.Overwrite(b);
  if (!offer.IsTaken()) return SolveLu(stacks, lu, b);
  graph.Assign(pivots, stacks.Apply("add", {lu.pivots, int64_t{1}}));
  offer.AddToGraph();
  return x;
}

Tensor TriangularSolutions(const Stacks& stacks, const linalg::Triangle& a, const Tensor& b) {
  if (MayOffer(stacks, b)) {
    StackOffer offer(stacks, SW_OFFLOAD_TRIANGULAR_SOLVE, a.matrices);
    offer.ReadMatrices(a.matrices);
    Tensor x = offer.Overwrite(b);
    offer.SetParameters(sw_offload_triangular_solve{
        .is_lower = a.is_lower ? 1U : 0U, .has_unit_diagonal = a.has_unit_diagonal ? 1U : 0U});
    if (offer.TryAddToGraph()) return x;
  }
  Tensor x = stacks.WorkingCopy(b, linalg::Order::kRowMajor);
  if (x.layout.count() > 0) SolveTriangular(stacks, a, x);
  return x;
}

// A library's norms may overflow or underflow. Scaling a column leaves Q as it is.
std::optional<QrFactors> TryQr(const Stacks& stacks, const Tensor& x, int64_t inner, bool wants_q) {
  if (!MayOffer(stacks, x)) return std::nullopt;
  StackOffer offer(stacks, SW_OFFLOAD_QR, x, 4);
  const Tensor units = UnitsOfColumns(stacks, x);
  const Tensor packed = offer.Overwrite(stacks.Apply("divide", {x, units}));
  std::optional<Tensor> q;
  if (wants_q) q = offer.Matrices(x.dtype, RowCount(x), inner);
  if (!offer.TryAddToGraph()) return std::nullopt;
  return QrFactors{q,
                   stacks.Upper(stacks.Apply("multiply", {linalg::Rows(packed, 0, inner), units}))};
}

linalg::Eigensystem Eigh(const Stacks& stacks, const Tensor& x, bool wants_vectors,
                         linalg::Eigensystem (*own)(const Stacks&, const Tensor&, bool)) {
  if (!MayOffer(stacks, x)) return own(stacks, x, wants_vectors);
  StackOffer offer(stacks, SW_OFFLOAD_EIGH, x, kIterations);
  const Tensor vectors = offer.Overwrite(x);
  const Tensor info = offer.Info();
  const Tensor values = offer.Vectors(PartOf(x.dtype), RowCount(x));
  if (!offer.TryAddToGraph()) return own(stacks, x, wants_vectors);
  const Tensor solves = Solves(stacks, x, {vectors, values, vectors});
  IfUnsound(stacks, info, {solves, IsOrthonormal(stacks, vectors)}, [&] {
    const linalg::Eigensystem system = own(stacks, x, wants_vectors);
    stacks.graph().Assign(values, system.values);
    if (wants_vectors) stacks.graph().Assign(vectors, system.vectors);
  });
  return {values, vectors};
}

linalg::Svd Svd(const Stacks& stacks, const Tensor& x, linalg::SingularVectors wanted,
                linalg::Svd (*own)(const Stacks&, const Tensor&, linalg::SingularVectors)) {
  if (!MayOffer(stacks, x)) return own(stacks, x, wanted);
  const int64_t m = RowCount(x);
  const int64_t n = ColumnCount(x);
  StackOffer offer(stacks, SW_OFFLOAD_SVD, x, kIterations);
  offer.Overwrite(x);
  const Tensor info = offer.Info();
  const Tensor values = offer.Vectors(PartOf(x.dtype), n);
  const Tensor u = offer.Matrices(x.dtype, m, wanted == linalg::SingularVectors::kComplete ? m : n);
  const Tensor v = offer.Matrices(x.dtype, n, n);
  if (!offer.TryAddToGraph()) return own(stacks, x, wanted);
  const Tensor solves = Solves(stacks, x, {u, values, v});
  IfUnsound(stacks, info, {solves, IsOrthonormal(stacks, u), IsOrthonormal(stacks, v)}, [&] {
    const linalg::Svd svd = own(stacks, x, wanted);
    stacks.graph().Assign(values, svd.values);
    if (wanted == linalg::SingularVectors::kNone) return;
    stacks.graph().Assign(u, svd.u);
    stacks.graph().Assign(v, svd.v);
  });
  return {u, values, v};
}

}  // namespace sw::offload
