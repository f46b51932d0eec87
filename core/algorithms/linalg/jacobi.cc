#include "core/algorithms/linalg/jacobi.h"

namespace sw::linalg {

Eigensystem Jacobi(const Stacks& stacks, const Tensor& a, bool is_hermitian, bool wants_vectors) {
  const int64_t n = RowCount(a);
  const Tensor identity = stacks.Identity(a.dtype, {BatchOf(a), wants_vectors ? n : 0, n});
  Eigensystem system{stacks.Workspace(PartOf(a.dtype), {BatchOf(a), n}),
                     stacks.WorkingCopy(identity, Order::kColumnMajor)};
  const Tensor rotations = stacks.Workspace(a.dtype, {BatchOf(a), (n + 1) / 2, 4});
  stacks.LaunchTeams("jacobi", {a, system.vectors, rotations, system.values, is_hermitian},
                     n * n / 2);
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
