// Turns every selection into one in contiguous rows of unsigned keys.
//
// Positions take two steps: a selection finds the keys of the ranks, and then a counting sort
// groups the positions by where their keys fall among those pivots. It is stable, so the first k
// positions are those of the k least keys, with ties broken by position.

#include "core/algorithms/select/ranks.h"

#include "core/algorithms/select/ranks_rows.h"
#include "core/algorithms/sort/keys.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// Grouping positions takes a comparison with every pivot, so beyond this many a sort is faster.
constexpr size_t kMostPivots = 32;
constexpr int kGroupBits = 8;
static_assert(2 * kMostPivots < (1 << kGroupBits));

int LastAxis(const Tensor& x) { return static_cast<int>(x.layout.rank()) - 1; }

// A new matrix with the lines along an axis as its rows.
Tensor KeyRows(Graph& graph, const Tensor& keys, int axis) {
  const int64_t length = keys.shape()[axis];
  const Tensor wide =
      std::cmp_less(length, MaxOf(keys.dtype)) ? keys : Converted(graph, keys, DType::kUint64);
  const Layout moved = MoveAxis(wide.layout, axis, LastAxis(keys));
  return graph.Copy(wide.WithLayout(moved), Layout::RowMajor(moved.shape))
      .WithLayout(Layout::RowMajor(Dims{moved.count() / length, length}));
}

// Undoes KeyRows for x, though the rows may now have another length.
Tensor AsLinesOf(Graph& graph, const Tensor& rows, const Tensor& x, int axis) {
  Dims shape = MoveAxis(x.layout, axis, LastAxis(x)).shape;
  shape.back() = rows.shape()[1];
  const Tensor lines = Reshaped(graph, rows, shape);
  return lines.WithLayout(MoveAxis(lines.layout, LastAxis(x), axis));
}

// A matrix of one row, which kernels compute from their constants.
Tensor RowOf(Graph& graph, DimSpan numbers) {
  const DType type = graph.device().DefaultInteger();
  const auto count = std::ssize(numbers);
  const Tensor columns = graph.Iota(count).WithLayout(Layout::RowMajor(Dims{1, count}));
  Tensor row = Filled(graph, {1, count}, type, numbers[0]);
  for (int64_t i = 1; i < count; ++i) {
    const Tensor here = Compute(graph, type, type, {columns, i, numbers[i] - numbers[0]},
                                [](E x) { return Select(x[0] == x[1], x[2], x[2].Like(0)); });
    row = Compute(graph, type, type, {row, here}, [](E x) { return x[0] + x[1]; });
  }
  return row;
}

// Whether a GPU should sort the rows, rather than select so many ranks in each.
bool SuitsSorting(const DeviceTraits& device, const RowSort& sort, int64_t rank_count) {
  return !device.is_host() && (sort.length <= LongestRowOfOneTile(sort, device) ||
                               !CanSelectByDigits(device, sort.length, rank_count));
}

RowSort SortOf(const Tensor& keys, int key_bits, bool gives_positions) {
  return {keys, keys.shape()[1], key_bits, gives_positions};
}

Tensor KeysOfRanks(Graph& graph, const Tensor& keys, int key_bits, const Tensor& ranks,
                   bool are_ascending) {
  if (graph.device().is_host()) return SelectOnHost(graph, keys, ranks);
  const RowSort sort = SortOf(keys, key_bits, false);
  if (SuitsSorting(graph.device(), sort, ranks.shape()[1])) {
    return TakeAlong(graph, SortRows(graph, sort), ranks, 1);
  }
  if (are_ascending) return SelectByDigits(graph, keys, key_bits, ranks);
  const Tensor order = ArgSort(graph, Converted(graph, ranks, keys.dtype), 1);
  const Tensor found = SelectByDigits(graph, keys, key_bits, TakeAlong(graph, ranks, order, 1));
  Tensor result = graph.Temporary(keys.dtype, Layout::RowMajor(found.shape()));
  graph.Scatter(result.WithLayout({found.shape(), {found.shape()[1], 0}}), order,
                {found, found.dtype}, true);
  return result;
}

// As SplitPositionsOnHost: one pass of the radix sort, with a key's group as its digit.
Tensor SplitPositionsByDigit(Graph& graph, const Tensor& keys, const Tensor& pivots) {
  const DType type = DType::kUint32;
  Tensor groups = Filled(graph, {}, type, false);
  for (int64_t i = 0; i < pivots.shape()[1]; ++i) {
    groups = Compute(
        graph, type,
        {{groups, type}, {keys, keys.dtype}, {Sliced(pivots, 1, i, i + 1), keys.dtype}}, [](E x) {
          return x[0] + Convert(x[1] >= x[2], x[0].type()) + Convert(x[1] > x[2], x[0].type());
        });
  }
  const RowSort sort = SortOf(graph.Copy(groups, keys.layout), kGroupBits, true);
  return CanSortByDigits(sort, graph.device()) ? SortRowsByDigits(graph, sort)
                                               : SortRowsByMerging(graph, sort);
}

// The first `count` positions of each line, once it is partitioned at the ranks, as rows. Equal
// keys stay in their order.
Tensor SplitPositions(Graph& graph, const Tensor& lines, int key_bits, int axis, DimSpan ranks,
                      int64_t count) {
  const Tensor keys = KeyRows(graph, lines, axis);
  const RowSort sort = SortOf(keys, key_bits, true);
  if (SuitsSorting(graph.device(), sort, std::ssize(ranks))) {
    return Sliced(SortRows(graph, sort), 1, 0, count);
  }
  const Tensor pivots = KeysOfRanks(graph, keys, key_bits, RowOf(graph, ranks), true);
  if (graph.device().is_host()) return SplitPositionsOnHost(graph, keys, pivots, count);
  return Sliced(SplitPositionsByDigit(graph, keys, pivots), 1, 0, count);
}

bool NeedsSort(const Tensor& x, DimSpan ranks) {
  return IsComplex(x.dtype) || x.layout.count() == 0 || ranks.size() > kMostPivots;
}

}  // namespace

Tensor OrderStatistics(Graph& graph, const Tensor& rows, const Tensor& ranks, bool are_ascending) {
  const Tensor keys = KeysOfRanks(graph, KeyRows(graph, ToKeys(graph, rows), 1), Bits(rows.dtype),
                                  ranks, are_ascending);
  return FromKeys(graph, keys, rows.dtype, Layout::RowMajor(keys.shape()));
}

Tensor Partition(Graph& graph, const Tensor& x, int axis, DimSpan ranks) {
  const DeviceTraits& device = graph.device();
  const Layout layout = DenseLike(x.layout);
  if (ranks.empty()) return graph.Copy(x, layout);
  if (NeedsSort(x, ranks)) return Sort(graph, x, axis);
  if (device.is_host()) {
    const Tensor keys =
        PartitionRowsOnHost(graph, KeyRows(graph, ToKeys(graph, x), axis), RowOf(graph, ranks));
    return FromKeys(graph, AsLinesOf(graph, keys, x, axis), x.dtype, layout);
  }
  const RowSort sort = {{.dtype = KeyType(x.dtype), .layout = layout}, x.shape()[axis]};
  if (SuitsSorting(device, sort, std::ssize(ranks))) return Sort(graph, x, axis);
  return AsResult(graph, TakeAlong(graph, x, ArgPartition(graph, x, axis, ranks), axis), x.dtype,
                  layout);
}

Tensor ArgPartition(Graph& graph, const Tensor& x, int axis, DimSpan ranks) {
  if (NeedsSort(x, ranks)) return ArgSort(graph, x, axis);
  const int64_t length = x.shape()[axis];
  const Tensor rows =
      ranks.empty() ? graph.Iota(length).WithLayout({{x.layout.count() / length, length}, {0, 1}})
                    : SplitPositions(graph, ToRanks(graph, x), Bits(x.dtype), axis, ranks, length);
  return AsResult(graph, AsLinesOf(graph, rows, x, axis), graph.device().DefaultInteger(),
                  DenseLike(x.layout));
}

Tensor ArgTop(Graph& graph, const Tensor& x, int axis, int64_t count, bool greatest) {
  const DType dtype = graph.device().DefaultInteger();
  Dims shape = x.shape();
  shape[axis] = count;
  const Layout layout = Layout::RowMajor(shape);
  if (layout.count() == 0) return graph.Temporary(dtype, layout);
  const int key_bits = Bits(x.dtype);
  const auto keys_of = [&](const Tensor& elements) {
    const Tensor keys = ToRanks(graph, elements);
    const Scalar flipped = greatest ? MaxOf(UnsignedOfBits(key_bits)) : 0;
    return Compute(graph, keys.dtype, keys.dtype, {keys, flipped}, [](E k) { return k[0] ^ k[1]; });
  };
  const Tensor rows = SplitPositions(graph, keys_of(x), key_bits, axis, Dims{count - 1}, count);
  const Tensor chosen = AsLinesOf(graph, rows, x, axis);
  const Tensor order = ArgSort(graph, keys_of(TakeAlong(graph, x, chosen, axis)), axis);
  return AsResult(graph, TakeAlong(graph, chosen, order, axis), dtype, layout);
}

}  // namespace sw
