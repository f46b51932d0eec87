// Sorts of keys on the CPU, by a vectorised quicksort. If the rows are many or short, each thread
// sorts whole rows. Otherwise the quicksort's first partitions are steps of their own, and threads
// share the pieces that those leave:
//
//   step 1  [-----------|-----------]      one thread partitions
//   step 2  [-----|-----|-----|-----]      two do
//   step 3  [sort |sort |sort |sort ]

#include "core/algorithms/sort/host.h"

#include <array>
#include <bit>
#include <limits>
#include <vector>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/partition_host.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr int64_t kGroupKeys = 4096;

struct Pieces {
  int64_t rows;
  int64_t length;
  Ties ties;
  int64_t group_rows;  // if threads take whole rows
  int counted_bits;    // of keys that are sorted by counting, or else 0
  // Otherwise:
  int64_t pieces;  // of each row, in the end
  int64_t width;   // how many of those one workgroup's range holds in this step
};

template <typename Key>
bool HasTies(std::span<const Key> keys, const Ties& ties) {
  if (ties.twin == ties.twin_rank) return false;
  const auto twin = static_cast<Key>(ties.twin);
  const KeyRange<Key> above = {static_cast<Key>(ties.highest_rank + 1),
                               std::numeric_limits<Key>::max()};
  int64_t found = 0;
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    const std::span<const Key> some = keys.subspan(begin, end - begin);
    found += CountKeys<Key>(some, {twin, twin}) + CountKeys<Key>(some, above);
  });
  return found != 0;
}

// For keys in no order, this returns after a few.
template <typename Key>
bool IsLongAndSorted(std::span<const Key> keys) {
  bool is_sorted = keys.size() > 256;
  for (int64_t i = 0; is_sorted && i + 1 < std::ssize(keys); i += RoutinePoller::kInterval) {
    if (i > 0) PollRoutine();
    const int64_t count = std::min(RoutinePoller::kInterval + 1, std::ssize(keys) - i);
    is_sorted = std::ranges::is_sorted(keys.subspan(i, count));
  }
  return is_sorted;
}

template <typename Key>
void SortByCounting(std::span<Key> keys, int bits) {
  std::vector<int64_t> counts(size_t{1} << bits);
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) ++counts[keys[i]];
  });
  // Writing a few too many spares most keys a branch that cannot be predicted.
  constexpr int64_t kAtOnce = 8;
  int64_t next = 0;
  for (Key key = 0; key < counts.size(); next += counts[key++]) {
    if (counts[key] <= kAtOnce && next + kAtOnce <= std::ssize(keys)) {
      std::fill_n(keys.data() + next, kAtOnce, key);
      continue;
    }
    InStretches(next, next + counts[key], [&](int64_t begin, int64_t end) {
      std::fill(keys.data() + begin, keys.data() + end, key);
    });
  }
}

template <typename Key>
void SortUnstably(std::span<Key> keys, int counted_bits) {
  if (IsLongAndSorted<Key>(keys)) return;
  counted_bits != 0 ? SortByCounting(keys, counted_bits) : VectorSort(keys);
}

// The keys that tie are put back in the order that they had.
template <typename Key>
void SortWithTies(std::span<Key> keys, const Ties& ties, int counted_bits) {
  std::vector<Key> twins;
  std::vector<Key> highest;
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    for (const Key key : keys.subspan(begin, end - begin)) {
      if (key == ties.twin || key == ties.twin_rank) twins.push_back(key);
      if (key >= ties.highest_rank) highest.push_back(key);
    }
  });
  SortUnstably(keys, counted_bits);
  std::ranges::copy(twins, std::ranges::lower_bound(keys, static_cast<Key>(ties.twin)));
  std::ranges::copy_backward(highest, keys.end());
}

template <typename Key>
void SortWholeRows(const Pieces& job, void* const* bindings, int64_t group) {
  const int64_t first = group * job.group_rows;
  const int64_t rows = std::min(job.group_rows, job.rows - first);
  const std::span all(static_cast<Key*>(bindings[0]) + (first * job.length), rows * job.length);
  const bool has_ties = HasTies<Key>(all, job.ties);
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<Key> keys = all.subspan(row * job.length, job.length);
    has_ties ? SortWithTies(keys, job.ties, job.counted_bits)
             : SortUnstably(keys, job.counted_bits);
  }
}

// One workgroup's range of a row. The second binding holds where each piece begins.
template <typename Key>
struct PieceRange {
  PieceRange(const Pieces& job, void* const* bindings, int64_t group) {
    const int64_t first = group * job.width;
    const int64_t piece = first % job.pieces;
    starts = static_cast<int64_t*>(bindings[1]) + first;
    begin = piece == 0 ? 0 : starts[0];
    const int64_t end = piece + job.width == job.pieces ? job.length : starts[job.width];
    Key* row = static_cast<Key*>(bindings[0]) + (first / job.pieces * job.length);
    keys = {row + begin, row + end};
  }

  int64_t* starts;
  int64_t begin;
  std::span<Key> keys;
};

// A key near the median, such that keys that tie lie on one side of it.
template <typename Key>
Key PivotAmong(std::span<const Key> keys, const Ties& ties) {
  std::array<Key, 255> sample;
  const uint64_t step = keys.size() / sample.size();
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = keys[JitteredPosition(i, step)];
  VectorSort(sample);
  return std::min<Key>(RankOf(sample[sample.size() / 2], ties), ties.highest_rank - 1);
}

// As PartitionKeys, but both sides keep their order.
template <typename Key>
int64_t PartitionStably(std::span<Key> keys, Key pivot) {
  std::vector<Key> highs(keys.size());
  int64_t low = 0;
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const Key key = keys[i];
      keys[low] = highs[i - low] = key;
      low += key <= pivot ? 1 : 0;
    }
  });
  std::copy_n(highs.begin(), std::ssize(keys) - low, keys.begin() + low);
  return low;
}

template <typename Key>
void HalveRange(const Pieces& job, void* const* bindings, int64_t group) {
  const PieceRange<Key> range(job, bindings, group);
  const std::span<Key> keys = range.keys;
  int64_t front = 0;
  if (IsLongAndSorted<Key>(keys)) {
    front = std::ssize(keys) / 2;
  } else if (std::ssize(keys) >= kGroupKeys / 2) {
    const Key pivot = PivotAmong<Key>(keys, job.ties);
    front =
        HasTies<Key>(keys, job.ties) ? PartitionStably(keys, pivot) : PartitionKeys(keys, pivot);
  }
  range.starts[job.width / 2] = range.begin + front;
}

template <typename Key>
void SortPiece(const Pieces& job, void* const* bindings, int64_t group) {
  SortKeys(PieceRange<Key>(job, bindings, group).keys, job.ties);
}

// Into how many pieces each row is cut, so that every thread gets two or more.
int64_t PiecesPerRow(const RowSort& sort, int64_t threads) {
  if (threads == 1) return 1;
  const auto wanted = static_cast<uint64_t>(CeilDivide(2 * threads, sort.rows()));
  const auto most = static_cast<uint64_t>(std::max<int64_t>(sort.length / kGroupKeys, 1));
  return static_cast<int64_t>(std::min(std::bit_ceil(wanted), std::bit_floor(most)));
}

template <typename Key>
Tensor SortKeysOf(Graph& graph, const RowSort& sort) {
  const int64_t threads = graph.device().compute_units;
  Pieces job{.rows = sort.rows(), .length = sort.length, .ties = sort.ties};
  job.pieces = PiecesPerRow(sort, threads);
  // With this many threads, the partitions that few of them share would take most of the time.
  if (threads >= 8 * job.rows && sort.length >= (1 << 20)) return SampleSort(graph, sort);

  const auto count = static_cast<double>(sort.keys.layout.count());
  if (sort.key_bits == 16 && sort.length >= (1 << 17) && threads < 4 * job.rows) {
    job.counted_bits = sort.key_bits;
    job.pieces = 1;
  }
  if (job.pieces == 1) {
    job.group_rows = CeilDivide(kGroupKeys, sort.length);
    AddHostStep(graph, SortWholeRows<Key>, job, {sort.keys}, CeilDivide(job.rows, job.group_rows),
                4 * count);
    return sort.keys;
  }
  const std::vector<Tensor> tensors = {
      sort.keys, graph.Temporary(DType::kInt64, Layout::RowMajor(Dims{job.rows, job.pieces}))};
  for (job.width = job.pieces; job.width > 1; job.width /= 2) {
    AddHostStep(graph, HalveRange<Key>, job, tensors, job.rows * job.pieces / job.width, count / 2);
  }
  AddHostStep(graph, SortPiece<Key>, job, tensors, job.rows * job.pieces, 4 * count);
  return sort.keys;
}

}  // namespace

template <typename Key>
void SortKeys(std::span<Key> keys, const Ties& ties) {
  HasTies<Key>(keys, ties) ? SortWithTies(keys, ties, 0) : SortUnstably(keys, 0);
}

template void SortKeys(std::span<uint32_t>, const Ties&);
template void SortKeys(std::span<uint64_t>, const Ties&);

Tensor SortKeysOnHost(Graph& graph, const RowSort& sort) {
  return sort.keys.dtype == DType::kUint32 ? SortKeysOf<uint32_t>(graph, sort)
                                           : SortKeysOf<uint64_t>(graph, sort);
}

Tensor SortRowsOnHost(Graph& graph, const RowSort& sort) {
  if (!sort.gives_positions) return SortKeysOnHost(graph, sort);
  // Each byte of the keys costs a row some hundred nanoseconds for its table of counts.
  const bool counts = sort.key_bits <= 16 && sort.length >= int64_t{8} * sort.key_bits;
  Tensor positions = counts ? ArgSortByCounting(graph, sort) : ArgSortByPacking(graph, sort);
  if (!graph.device().int64) {
    // Such a device's kernels can read only the low halves.
    positions.dtype = DType::kInt32;
    for (int64_t& stride : positions.layout.strides) stride *= 2;
  }
  return positions;
}

}  // namespace sw
