#include "core/algorithms/linalg/tridiagonal.h"

#include "core/algorithms/linalg/held.h"
#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/indexes.h"

namespace sw::linalg {
namespace {

constexpr int64_t kLargestLeaf = 8;
// This exceeds every true eigenvalue, so it also serves as the diagonal of the rows that make all
// leaves equally large.
constexpr double kEigenvalueBound = 8;

Tensor BandRow(Graph& graph, const Tensor& bands, int64_t row) {
  return Reshaped(graph, Rows(bands, row, row + 1), {BatchOf(bands), ColumnCount(bands)});
}

Tensor PaddedBandRow(Graph& graph, const Tensor& bands, int64_t row, int64_t length, double fill) {
  Tensor padded = Filled(graph, Dims{BatchOf(bands), length}, bands.dtype, fill);
  graph.Assign(Sliced(padded, 1, 0, ColumnCount(bands)), BandRow(graph, bands, row));
  return padded;
}

// The eigenvalues of each merge from number `start` up to `stop` in ascending order, and their
// vectors in its update of rank one.
Eigensystem SolveUpdates(const Stacks& stacks, const Tensor& values, const Tensor& halves,
                         const Tensor& couplings, int64_t start, int64_t stop) {
  const Dims& grid = values.shape();
  const auto make = [&](DType dtype, const Dims& shape) {
    return stacks.graph().Temporary(dtype, Layout::RowMajor(shape));
  };
  const auto numbers = [&] { return make(values.dtype, grid); };
  const auto indexes = [&] { return make(DType::kInt32, grid); };

  const std::array sorted = {numbers(), numbers(), indexes()};
  stacks.Launch("sort_poles", {values, halves, couplings, sorted[0], sorted[1], sorted[2]}, grid);

  const auto [poles, weights, rows, partners] =
      std::array{numbers(), numbers(), indexes(), indexes()};
  const Tensor rotations = make(values.dtype, {grid[0], grid[1], 2});
  const Tensor counts = make(DType::kInt32, {grid[0]});
  stacks.Launch("deflate",
                {sorted[0], sorted[1], sorted[2], couplings, poles, weights, rows, rotations,
                 partners, counts},
                {grid[0]});

  const auto [origins, offsets, roots] = std::array{numbers(), numbers(), numbers()};
  // With a work-item for each root, a few long sums would leave most of a GPU idle.
  constexpr int64_t kLanes = 32;
  const bool is_shared = held::Suits(stacks, values) && grid[1] >= kLanes;
  const std::initializer_list<Operand> arguments = {poles,   weights, counts, couplings,
                                                    origins, offsets, roots,  is_shared};
  is_shared ? stacks.LaunchGroups("solve_secular", arguments, {grid[0], grid[1], kLanes})
            : stacks.Launch("solve_secular", arguments, grid);
  stacks.Launch("fit_weights", {poles, counts, origins, offsets, weights}, grid);

  const Tensor numbering = stacks.graph().Iota(grid[1]);
  const auto [ascending, order] = SortedByValue(
      stacks, {roots, numbering.WithLayout(Broadcast(numbering.layout, {{grid[0], 1, grid[1]}}))},
      false);
  const Tensor vectors = make(values.dtype, {grid[0], grid[1], stop - start});
  stacks.Launch("secular_vectors",
                {poles, weights, rows, rotations, partners, counts, origins, offsets,
                 Columns(order, start, stop), vectors},
                {grid[0], stop - start});
  return {Sliced(ascending, 1, start, stop), vectors};
}

// The parts lie along the batch, and each merges with its neighbour. Gives a range of the results.
Eigensystem MergeNeighbours(const Stacks& stacks, const Eigensystem& parts, const Tensor& couplings,
                            int64_t start, int64_t stop) {
  Graph& graph = stacks.graph();
  const int64_t half = RowCount(parts.vectors);
  const Dims shape = {BatchOf(parts.vectors) / 2, 2 * half};
  const Tensor halves = WithSplitAxis(parts.vectors, 0, 2);
  const Tensor middles = Sliced(Reshaped(graph, couplings, shape), 1, half - 1, half);
  const Eigensystem update = SolveUpdates(stacks, Reshaped(graph, parts.values, shape), halves,
                                          Flattened(graph, middles), start, stop);
  const Tensor vectors =
      MatrixProduct(graph, halves, WithSplitAxis(update.vectors, 1, half), halves.dtype);
  return {update.values, Reshaped(graph, vectors, {shape[0], shape[1], -1})};
}

Eigensystem DivideAndConquer(const Stacks& stacks, const Tensor& bands, int64_t count) {
  Graph& graph = stacks.graph();
  const int64_t n = ColumnCount(bands);
  int64_t leaves = 2;
  while (leaves * kLargestLeaf < n) leaves *= 2;
  const int64_t side = CeilDivide(n, leaves);
  const Dims by_leaf = {BatchOf(bands) * leaves, side};
  const Tensor diagonals = PaddedBandRow(graph, bands, 0, leaves * side, kEigenvalueBound);
  const Tensor couplings = PaddedBandRow(graph, bands, 1, leaves * side, 0);
  const Tensor dense = stacks.Workspace(bands.dtype, {by_leaf[0], side, side}, Order::kColumnMajor);
  stacks.Launch("tear",
                {Reshaped(graph, diagonals, by_leaf), Reshaped(graph, couplings, by_leaf), dense},
                by_leaf);
  Eigensystem parts = Jacobi(stacks, dense, {.is_hermitian = true, .parts = leaves});
  for (; leaves > 2; leaves /= 2) {
    parts = MergeNeighbours(stacks, parts, couplings, 0, 2 * RowCount(parts.vectors));
  }
  parts = MergeNeighbours(stacks, parts, couplings, n - count, n);
  return {parts.values, Rows(parts.vectors, 0, n)};
}

}  // namespace

Eigensystem SolveTridiagonal(const Stacks& stacks, const Tensor& bands, int64_t count,
                             bool wants_vectors) {
  if (wants_vectors) return DivideAndConquer(stacks, bands, count);
  Graph& graph = stacks.graph();
  const Dims shape = {BatchOf(bands), count};
  const Tensor values = graph.Temporary(bands.dtype, Layout::RowMajor(shape));
  stacks.Launch("bisect",
                {BandRow(graph, bands, 0), BandRow(graph, bands, 1), values,
                 ColumnCount(bands) - count, kEigenvalueBound},
                shape);
  return {values, stacks.Workspace(bands.dtype, {shape[0], 0, count})};
}

}  // namespace sw::linalg
