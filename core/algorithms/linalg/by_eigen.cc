#include "core/algorithms/linalg/by_eigen.h"

#include <new>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/linalg/eigen_solvers.h"
#include "core/algorithms/tensors.h"
#include "core/base/companion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw::linalg {
namespace {

const EigenSolvers& LoadEigen() {
  static const auto* const solvers =
      &LoadCompanion<EigenSolvers>("eigen", "sw_eigen_solvers", "general eigenproblems", "Eigen");
  return *solvers;
}

bool HasEigen() {
  try {
    LoadEigen();
    return true;
  } catch (const Error&) {
    return false;
  }
}

struct EigenBatch {
  const EigenSolvers* solvers;
  Eigenproblem problem;  // without its addresses
  // What each matrix has of each binding: the matrices, the failures, the values and the vectors.
  std::array<int64_t, 4> bytes;
};

void SolveOneByEigen(const EigenBatch& batch, void* const* bindings, int64_t matrix) {
  const auto part = [&](size_t i) -> void* {
    if (batch.bytes[i] == 0) return nullptr;
    return static_cast<std::byte*>(bindings[i]) + (matrix * batch.bytes[i]);
  };
  Eigenproblem problem = batch.problem;
  problem.matrix = part(0);
  problem.values = part(2);
  problem.vectors = part(3);
  const EigenOutcome outcome = batch.solvers->solve(problem);
  if (outcome == EigenOutcome::kOutOfMemory) throw std::bad_alloc();
  static_cast<bool*>(bindings[1])[matrix] = outcome != EigenOutcome::kSolved;
}

}  // namespace

CheckedEigensystem SolveByEigen(Graph& graph, const Tensor& x, bool is_hermitian,
                                bool wants_vectors) {
  if (!graph.device().is_host()) {
    Fail(SW_UNSUPPORTED, "the general eigenproblem is solved on the host; move the array to a CPU ",
         "device");
  }
  const int64_t n = RowCount(x);
  const DType wide = IsComplex(x.dtype) ? DType::kComplex128 : DType::kFloat64;
  const auto make = [&](DType dtype, const Dims& shape) {
    return graph.Temporary(dtype, Layout::RowMajor(shape));
  };
  const Tensor values = make(is_hermitian ? DType::kFloat64 : DType::kComplex128, {BatchOf(x), n});
  const Tensor vectors =
      make(is_hermitian ? wide : DType::kComplex128, {BatchOf(x), wants_vectors ? n : 0, n});
  const Tensor failures = make(DType::kBool, {BatchOf(x), n > 0 ? 1 : 0});
  if (x.layout.count() > 0) {
    const Tensor plain = AsPlainArray(graph, x, wide);
    const auto bytes = [&](const Tensor& t) {
      return t.layout.count() / BatchOf(x) * ItemSize(t.dtype);
    };
    const EigenBatch batch{&LoadEigen(),
                           {n, IsComplex(wide), is_hermitian},
                           {bytes(plain), 1, bytes(values), bytes(vectors)}};
    std::vector<Tensor> writes = {failures, values};
    if (wants_vectors) writes.push_back(vectors);
    const double cost = static_cast<double>(x.layout.count()) * (60 + (2 * static_cast<double>(n)));
    AddHostRoutine(graph, SolveOneByEigen, batch, {plain}, std::move(writes), BatchOf(x), cost);
  }
  const DType real = PartOf(x.dtype);
  return {{Converted(graph, values, is_hermitian ? real : ComplexOf(real)),
           Converted(graph, vectors, is_hermitian ? x.dtype : ComplexOf(real))},
          failures};
}

// Jacobi's method wins where a vector's lanes can take several tiny matrices.
bool PrefersEigenForHermitian(const DeviceTraits& device, const Tensor& x) {
  const bool has_tiny_ones = RowCount(x) <= 12 && BatchOf(x) >= 4;
  return device.is_host() && device.float64 && RowCount(x) <= 64 && !has_tiny_ones && HasEigen();
}

}  // namespace sw::linalg
