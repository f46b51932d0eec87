#include "core/algorithms/linalg/jacobi.h"

#include "core/algorithms/linalg/held.h"
#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw::linalg {
namespace {

// As held::Rotate.
Tensor RotateByTeams(const Stacks& stacks, const Tensor& a, const Eigensystem& system,
                     const JacobiOptions& options) {
  const int64_t n = RowCount(a);
  stacks.graph().Assign(system.vectors, stacks.Identity(a.dtype, system.vectors.shape()));
  const Tensor rotations = stacks.Workspace(a.dtype, {BatchOf(a), (n + 1) / 2, 4});
  Tensor failures = stacks.Workspace(DType::kInt32, {BatchOf(a), 1});
  const auto launch = [&](int64_t start, int64_t stop) {
    const auto part = [&](const Tensor& x) { return Sliced(x, 0, start, stop); };
    stacks.LaunchTeams("jacobi",
                       {part(a), part(system.vectors), part(rotations), part(system.values),
                        part(failures), options.most_sweeps, options.is_hermitian},
                       n * n / 2);
  };
  // One workgroup that is not full would make the CPU mask the accesses of all the others.
  const int64_t rest = stacks.graph().device().is_host() ? BatchOf(a) % kMatricesInWorkgroup : 0;
  launch(0, BatchOf(a) - rest);
  launch(BatchOf(a) - rest, BatchOf(a));
  return failures;
}

}  // namespace

Eigensystem Jacobi(const Stacks& stacks, const Tensor& a, const JacobiOptions& options) {
  const int64_t n = RowCount(a);
  const bool is_held = held::SuitsJacobi(stacks, a);
  Eigensystem system{stacks.Workspace(PartOf(a.dtype), {BatchOf(a), n}),
                     stacks.Workspace(a.dtype, {BatchOf(a), options.wants_vectors ? n : 0, n},
                                      is_held ? Order::kRowMajor : Order::kColumnMajor)};
  const Tensor failures = (is_held ? held::Rotate : RotateByTeams)(stacks, a, system, options);
  const Dims by_matrix = {BatchOf(a) / options.parts, options.parts * failures.shape()[1]};
  stacks.Refuse(
      stacks.Apply("not_equal", {Reshaped(stacks.graph(), failures, by_matrix), int64_t{0}}),
      kDoesNotConverge);
  return system;
}

Eigensystem SortedByValue(const Stacks& stacks, const Eigensystem& system, bool descending) {
  const auto like = [&](const Tensor& x) {
    return stacks.graph().Temporary(x.dtype, Layout::RowMajor(x.shape()));
  };
  Eigensystem sorted{like(system.values), like(system.vectors)};
  stacks.Launch("sort_columns",
                {system.values, system.vectors, sorted.values, sorted.vectors, descending},
                system.values.shape());
  return sorted;
}

}  // namespace sw::linalg
