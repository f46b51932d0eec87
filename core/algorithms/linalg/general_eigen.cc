#include "core/algorithms/linalg/general_eigen.h"

#include <new>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/linalg/eigen_solvers.h"
#include "core/algorithms/tensors.h"
#include "core/base/companion.h"
#include "core/device/traits.h"

namespace sw::linalg {
namespace {

struct EigenBatch {
  const EigenSolvers* solvers;
  int64_t side;
  bool is_complex;
  bool wants_vectors;
};

// The bindings are the matrices, the failures, the values, and the vectors if they are wanted.
void SolveOneGeneral(const EigenBatch& batch, void* const* bindings, int64_t matrix) {
  const int64_t first = matrix * batch.side * batch.side;
  const EigenOutcome outcome = batch.solvers->solve_general(
      {batch.side, batch.is_complex,
       static_cast<const double*>(bindings[0]) + (batch.is_complex ? 2 * first : first),
       static_cast<std::complex<double>*>(bindings[2]) + (matrix * batch.side),
       batch.wants_vectors ? static_cast<std::complex<double>*>(bindings[3]) + first : nullptr});
  if (outcome == EigenOutcome::kOutOfMemory) throw std::bad_alloc();
  static_cast<bool*>(bindings[1])[matrix] = outcome != EigenOutcome::kSolved;
}

}  // namespace

GeneralEigensystem SolveGeneral(Graph& graph, const Tensor& x, bool wants_vectors) {
  if (!graph.device().is_host()) {
    Fail(SW_UNSUPPORTED, "the general eigenproblem is solved on the host; move the array to a CPU ",
         "device");
  }
  static const auto* const solvers =
      &LoadCompanion<EigenSolvers>("eigen", "sw_eigen_solvers", "general eigenproblems", "Eigen");
  const int64_t n = RowCount(x);
  const auto make = [&](DType dtype, const Dims& shape) {
    return graph.Temporary(dtype, Layout::RowMajor(shape));
  };
  GeneralEigensystem all{{make(DType::kComplex128, {BatchOf(x), n}),
                          make(DType::kComplex128, {BatchOf(x), wants_vectors ? n : 0, n})},
                         make(DType::kBool, {BatchOf(x), n > 0 ? 1 : 0})};
  if (x.layout.count() == 0) return all;
  std::vector<Tensor> writes = {all.failures, all.system.values};
  if (wants_vectors) writes.push_back(all.system.vectors);
  const bool is_complex = IsComplex(x.dtype);
  const Tensor plain = AsPlainArray(graph, x, is_complex ? DType::kComplex128 : DType::kFloat64);
  const double cost = static_cast<double>(x.layout.count()) * (200 + (10 * static_cast<double>(n)));
  AddHostRoutine(graph, SolveOneGeneral, {solvers, n, is_complex, wants_vectors}, {plain},
                 std::move(writes), BatchOf(x), cost);
  return all;
}

}  // namespace sw::linalg
