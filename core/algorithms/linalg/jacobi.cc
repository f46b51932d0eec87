#include "core/algorithms/linalg/jacobi.h"

#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw::linalg {

Eigensystem Jacobi(const Stacks& stacks, const Tensor& a, bool is_hermitian, bool wants_vectors) {
  const int64_t n = RowCount(a);
  const Tensor identity = stacks.Identity(a.dtype, {BatchOf(a), wants_vectors ? n : 0, n});
  Eigensystem system{stacks.Workspace(PartOf(a.dtype), {BatchOf(a), n}),
                     stacks.WorkingCopy(identity, Order::kColumnMajor)};
  const Tensor rotations = stacks.Workspace(a.dtype, {BatchOf(a), (n + 1) / 2, 4});
  const auto launch = [&](int64_t start, int64_t stop) {
    const auto part = [&](const Tensor& x) { return Sliced(x, 0, start, stop); };
    stacks.LaunchTeams(
        "jacobi",
        {part(a), part(system.vectors), part(rotations), part(system.values), is_hermitian},
        n * n / 2);
  };
  // One workgroup that is not full would make the CPU mask the accesses of all the others.
  const int64_t rest = stacks.graph().device().is_host() ? BatchOf(a) % kMatricesInWorkgroup : 0;
  launch(0, BatchOf(a) - rest);
  launch(BatchOf(a) - rest, BatchOf(a));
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
