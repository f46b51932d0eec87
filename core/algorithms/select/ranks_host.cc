// Selection on the CPU: a quickselect for several ranks at once, over a vectorised partition. If
// the rows are many or short, each thread takes whole rows. The GPUs' radix selection runs here
// too, but takes over ten times as long.
//
// Threads share a long row as in the algorithm of Floyd and Rivest. A sample gives two splitters
// that very likely enclose each rank. Each thread partitions a chunk by those, the chunks' pieces
// are joined into buckets, and only a bucket that holds a rank needs a quickselect. A sample that
// misleads costs time, but no more. All cuts depend on the shape alone.
//
// Where only the keys of a few ranks are wanted, and for positions, the keys stay where they are:
// one pass counts each chunk's share of each bucket, and another lists what is wanted.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/select/ranks_rows.h"
#include "core/algorithms/sort/partition_host.h"
#include "core/algorithms/sort/rows.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/compiler/graph/promotion.h"

namespace sw {
namespace {

constexpr int64_t kGroupKeys = 4096;
constexpr int64_t kChunkKeys = int64_t{1} << 15;
constexpr int64_t kMostChunks = 1024;
// With this many rows, threads finish at about the same time without sharing any.
constexpr int64_t kManyRows = 64;
// Counting takes a pass over a chunk for each bucket, and partitioning one for each doubling.
constexpr int64_t kMostRanksCounted = 2;

// The marks are ranks, or the pivots that positions are grouped by.
enum Binding : uint8_t { kKeys, kMarks, kResult, kPlaces, kSplitters };

enum class Goal : uint8_t { kKeysOfRanks, kPartition, kPositions };

struct Job {
  Goal goal;
  int64_t rows;
  int64_t length;
  int64_t marks;      // of a row
  int64_t mark_step;  // between rows; 0 if all have the same
  int64_t result_length;
  // If threads share rows, for each row:
  int64_t buckets;
  int64_t chunks;

  bool shares_rows() const { return length >= 4 * kChunkKeys && rows < kManyRows; }
  bool moves_keys() const {
    return goal == Goal::kPartition ||
           (goal == Goal::kKeysOfRanks && (!shares_rows() || marks > kMostRanksCounted));
  }
  int64_t group_rows() const { return CeilDivide(kGroupKeys, length); }
  int64_t ChunkStart(int64_t chunk) const {
    return std::min(chunk * CeilDivide(length, chunks), length);
  }
  // The sample of a long row has this many cells, of as many keys each.
  int64_t cells() const {
    return std::min<int64_t>(std::llround(std::sqrt(static_cast<double>(length))) / 16, 256);
  }
  int64_t places() const { return (buckets * chunks) + 1; }
};

// A row's share of the bindings.
template <typename Key>
class Row {
 public:
  Row(const Job& job, void* const* bindings, int64_t row)
      : job_(job), bindings_(bindings), row_(row) {}

  std::span<Key> keys() const { return Share<Key>(kKeys, job_.length, job_.length); }
  std::span<Key> marks() const { return Share<Key>(kMarks, job_.mark_step, job_.marks); }
  std::span<Key> result() const {
    return Share<Key>(kResult, job_.result_length, job_.result_length);
  }
  std::span<Key> splitters() const {
    return Share<Key>(kSplitters, job_.buckets, job_.buckets - 1);
  }
  // By bucket and chunk: first the size of that piece, and later where it goes in the result.
  std::span<int64_t> places() const {
    return Share<int64_t>(kPlaces, job_.places(), job_.places());
  }
  int64_t& Place(int64_t bucket, int64_t chunk) const {
    return places()[(bucket * job_.chunks) + chunk];
  }
  std::span<Key> Chunk(int64_t chunk) const {
    return keys().first(job_.ChunkStart(chunk + 1)).subspan(job_.ChunkStart(chunk));
  }

 private:
  template <typename T>
  std::span<T> Share(Binding binding, int64_t step, int64_t count) const {
    return {static_cast<T*>(bindings_[binding]) + (row_ * step), static_cast<size_t>(count)};
  }

  const Job& job_;
  void* const* bindings_;
  int64_t row_;
};

template <typename Key>
void TakeSortedSample(std::span<const Key> keys, std::span<Key> sample) {
  const uint64_t step = keys.size() / sample.size();
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = keys[JitteredPosition(i, step)];
  VectorSort(sample);
}

// A key a little nearer to the middle than the rank is, so that the rank very likely falls into the
// smaller part.
template <typename Key>
Key PivotNear(std::span<const Key> keys, int64_t rank) {
  std::array<Key, 128> room;
  const std::span sample(room.data(), std::clamp<size_t>(keys.size() / 64, 8, room.size()));
  TakeSortedSample(keys, sample);
  const int64_t size = std::ssize(sample);
  const int64_t place = rank * size / std::ssize(keys);
  const int64_t margin = std::llround(std::sqrt(std::min(place + 1, size - place)));
  return sample[2 * place < size ? std::min(place + margin, size / 2)
                                 : std::max(place - margin, (size / 2) - 1)];
}

// Of ascending ranks, those from `begin` up to `end`.
template <typename Key>
std::span<const Key> RanksWithin(std::span<const Key> ranks, int64_t begin, int64_t end) {
  return {std::ranges::lower_bound(ranks, static_cast<Key>(begin)),
          std::ranges::lower_bound(ranks, static_cast<Key>(end))};
}

// Partitions a part of a row at those of the ascending ranks that lie in it. The limit on the depth
// keeps keys that defeat the samples from taking quadratic time.
template <typename Key>
void QuickSelect(Key* row, int64_t begin, int64_t end, std::span<const Key> ranks,
                 int depth_left = 64) {
  constexpr size_t kSortedAtOnce = 1024 / sizeof(Key);  // by one sorting network, at best
  ranks = RanksWithin(ranks, begin, end);
  if (ranks.empty()) return;
  const std::span<Key> keys(row + begin, row + end);
  if (keys.size() <= kSortedAtOnce || depth_left == 0) return VectorSort(keys);
  const Key pivot = PivotNear<Key>(keys, static_cast<int64_t>(ranks[ranks.size() / 2]) - begin);
  int64_t split = begin + PartitionKeys(keys, pivot);
  if (split < end) {
    QuickSelect(row, split, end, ranks, depth_left - 1);
  } else {
    // The pivot is the greatest key, so its equals are in place once they come last.
    split = pivot == 0 ? begin : begin + PartitionKeys<Key>(keys, pivot - 1);
  }
  QuickSelect(row, begin, split, ranks, depth_left - 1);
}

// Runs a function of a Row on each of a group's rows.
template <typename Key, void kEach(const Row<Key>&)>
void OnWholeRows(const Job& job, void* const* bindings, int64_t group) {
  const int64_t first = group * job.group_rows();
  for (int64_t row = first; row < std::min(first + job.group_rows(), job.rows); ++row) {
    kEach(Row<Key>(job, bindings, row));
  }
}

template <typename Key>
void SortRanks(const Row<Key>& row) {
  if (!std::ranges::is_sorted(row.marks())) VectorSort(row.marks());
}

template <typename Key>
void SelectInRow(const Row<Key>& row) {
  QuickSelect<Key>(row.keys().data(), 0, std::ssize(row.keys()), row.marks());
}

// A rank's place in the sample has a standard deviation of at most half a cell. Splitters that are
// not needed are the greatest key, and leave empty buckets.
template <typename Key>
void ChooseSplitters(const Job& job, void* const* bindings, int64_t group) {
  constexpr int64_t kMargin = 2;
  const Row<Key> row(job, bindings, group);
  const int64_t cells = job.cells();
  std::vector<Key> sample(cells * cells);
  TakeSortedSample<Key>(row.keys(), sample);
  std::vector<Key> splitters;
  int64_t previous = -1;
  for (const Key rank : row.marks()) {
    const int64_t cell = ((static_cast<int64_t>(rank) * cells) + (job.length / 2)) / job.length;
    if (std::exchange(previous, cell) == cell) continue;
    const Key low = cell > kMargin ? sample[(cell - kMargin) * cells] : 0;
    if (low > 0) splitters.push_back(low - 1);
    if (cell + kMargin < cells) splitters.push_back(sample[(cell + kMargin) * cells]);
  }
  std::ranges::sort(splitters);
  splitters.resize(row.splitters().size(), std::numeric_limits<Key>::max());
  std::ranges::copy(splitters, row.splitters().begin());
}

// Cuts a chunk's keys into the buckets from `first` to `last`, and notes the pieces' sizes.
template <typename Key>
void CutIntoPieces(const Row<Key>& row, int64_t chunk, std::span<Key> keys, int64_t first,
                   int64_t last) {
  if (first == last) {
    row.Place(first, chunk) = std::ssize(keys);
    return;
  }
  const int64_t middle = (first + last) / 2;
  const Key splitter = row.splitters()[middle];
  const size_t front =
      splitter == std::numeric_limits<Key>::max() ? keys.size() : PartitionKeys(keys, splitter);
  CutIntoPieces(row, chunk, keys.first(front), first, middle);
  CutIntoPieces(row, chunk, keys.subspan(front), middle + 1, last);
}

template <typename Key>
void CutChunk(const Job& job, void* const* bindings, int64_t group) {
  const Row<Key> row(job, bindings, group / job.chunks);
  const int64_t chunk = group % job.chunks;
  CutIntoPieces(row, chunk, row.Chunk(chunk), 0, job.buckets - 1);
}

template <typename Key>
void PlacePieces(const Job& job, void* const* bindings, int64_t group) {
  const std::span<int64_t> places = Row<Key>(job, bindings, group).places();
  int64_t total = 0;
  for (int64_t& place : places.first(places.size() - 1)) total += std::exchange(place, total);
  places.back() = total;
}

template <typename Key>
bool HoldsRank(const Row<Key>& row, int64_t bucket) {
  return !RanksWithin<Key>(row.marks(), row.Place(bucket, 0), row.Place(bucket + 1, 0)).empty();
}

template <typename Key>
void MovePieces(const Job& job, void* const* bindings, int64_t group) {
  const Row<Key> row(job, bindings, group / job.chunks);
  const int64_t chunk = group % job.chunks;
  const Key* piece = row.Chunk(chunk).data();
  for (int64_t bucket = 0; bucket < job.buckets; ++bucket) {
    const int64_t size = row.Place(bucket, chunk + 1) - row.Place(bucket, chunk);
    if (job.goal == Goal::kPartition || HoldsRank(row, bucket)) {
      std::copy_n(piece, size, row.result().data() + row.Place(bucket, chunk));
    }
    piece += size;
  }
}

template <typename Key>
void SelectInBucket(const Job& job, void* const* bindings, int64_t group) {
  const Row<Key> row(job, bindings, group / job.buckets);
  const int64_t bucket = group % job.buckets;
  QuickSelect<Key>(row.result().data(), row.Place(bucket, 0), row.Place(bucket + 1, 0),
                   row.marks());
}

template <typename Key>
using MaybeRange = std::optional<KeyRange<Key>>;

// The keys above one bound and up to the next. The first and the last range have one bound only.
template <typename Key>
MaybeRange<Key> RangeUpTo(std::span<const Key> bounds, size_t next) {
  const Key highest = next < bounds.size() ? bounds[next] : std::numeric_limits<Key>::max();
  if (next == 0) return KeyRange<Key>{0, highest};
  if (bounds[next - 1] == highest) return std::nullopt;
  return KeyRange<Key>{bounds[next - 1] + 1, highest};
}

// The odd buckets hold the keys that equal a pivot, and the even ones those between two.
template <typename Key>
MaybeRange<Key> RangeAmongPivots(std::span<const Key> pivots, size_t bucket) {
  const MaybeRange<Key> range = RangeUpTo(pivots, bucket / 2);
  if (!range || bucket == 2 * pivots.size()) return range;
  if (bucket % 2 == 1) return KeyRange<Key>{range->highest, range->highest};
  if (range->lowest == range->highest) return std::nullopt;
  return KeyRange<Key>{range->lowest, range->highest - 1};
}

template <typename Key>
MaybeRange<Key> RangeOfBucket(const Job& job, const Row<Key>& row, int64_t bucket) {
  return job.goal == Goal::kPositions ? RangeAmongPivots<Key>(row.marks(), bucket)
                                      : RangeUpTo<Key>(row.splitters(), bucket);
}

template <typename Key>
void ListRow(const Row<Key>& row) {
  std::span<Key> left = row.result();
  for (size_t bucket = 0; bucket <= 2 * row.marks().size(); ++bucket) {
    const MaybeRange<Key> range = RangeAmongPivots<Key>(row.marks(), bucket);
    if (!range) continue;
    InStretches(0, std::ssize(row.keys()), [&](int64_t begin, int64_t end) {
      left = left.subspan(ListKeys<Key>(row.keys().first(end).subspan(begin), *range, begin, left));
    });
  }
}

template <typename Key>
void CountChunk(const Job& job, void* const* bindings, int64_t group) {
  const Row<Key> row(job, bindings, group / job.chunks);
  const int64_t chunk = group % job.chunks;
  const std::span<const Key> keys = row.Chunk(chunk);
  int64_t left = std::ssize(keys);
  for (int64_t bucket = 0; bucket + 1 < job.buckets; ++bucket) {
    const MaybeRange<Key> range = RangeOfBucket(job, row, bucket);
    row.Place(bucket, chunk) = range && left > 0 ? CountKeys(keys, *range) : 0;
    left -= row.Place(bucket, chunk);
  }
  row.Place(job.buckets - 1, chunk) = left;
}

template <typename Key>
void ListChunk(const Job& job, void* const* bindings, int64_t group) {
  const Row<Key> row(job, bindings, group / job.chunks);
  const int64_t chunk = group % job.chunks;
  std::optional<Key> first;
  if (job.goal == Goal::kPositions) first = job.ChunkStart(chunk);
  for (int64_t bucket = 0; bucket < job.buckets; ++bucket) {
    const int64_t begin = row.Place(bucket, chunk);
    const int64_t end = std::min(row.Place(bucket, chunk + 1), job.result_length);
    const MaybeRange<Key> range = RangeOfBucket(job, row, bucket);
    if (!range || begin >= end || !(first || HoldsRank(row, bucket))) continue;
    ListKeys<Key>(row.Chunk(chunk), *range, first, row.result().first(end).subspan(begin));
  }
}

Job JobFor(Goal goal, const Tensor& keys, const Tensor& marks, int64_t result_length) {
  Job job{.goal = goal,
          .rows = keys.shape()[0],
          .length = keys.shape()[1],
          .marks = marks.shape()[1],
          .mark_step = marks.shape()[0] == 1 ? 0 : marks.shape()[1],
          .result_length = result_length,
          .buckets = (2 * marks.shape()[1]) + 1,
          .chunks = std::min(CeilDivide(keys.shape()[1], kChunkKeys), kMostChunks)};
  if (goal != Goal::kPositions) job.buckets = std::min(job.buckets, (2 * job.cells()) + 3);
  return job;
}

template <typename Key>
Tensor AddSteps(Graph& graph, const Job& job, const Tensor& keys, const Tensor& marks) {
  std::vector<Tensor> tensors = {
      keys, graph.Copy(Converted(graph, marks, keys.dtype), Layout::RowMajor(marks.shape()))};
  const auto add_table = [&](DType dtype, int64_t columns) {
    tensors.push_back(graph.Temporary(dtype, Layout::RowMajor(Dims{job.rows, columns})));
  };
  const auto add = [&](HostFunction<Job> step, int64_t groups, double cost_of_key) {
    AddHostStep(graph, step, job, tensors, groups,
                cost_of_key * static_cast<double>(job.rows * job.length));
  };
  const bool selects = job.goal != Goal::kPositions;
  const double cost_of_passes = 0.1 * static_cast<double>(job.buckets);
  if (selects && job.marks > 1) {
    Job of_ranks = job;
    of_ranks.rows = marks.shape()[0];
    AddHostStep<Job>(graph, OnWholeRows<Key, SortRanks>, of_ranks, tensors,
                     CeilDivide(of_ranks.rows, job.group_rows()),
                     static_cast<double>(marks.layout.count()));
  }
  if (!selects || job.shares_rows()) add_table(keys.dtype, job.result_length);
  if (!job.shares_rows()) {
    add(selects ? OnWholeRows<Key, SelectInRow> : OnWholeRows<Key, ListRow>,
        CeilDivide(job.rows, job.group_rows()), 1);
    return tensors[selects ? kKeys : kResult];
  }
  add_table(DType::kInt64, job.places());
  add_table(keys.dtype, job.buckets);
  if (selects) add(ChooseSplitters<Key>, job.rows, 0.02);
  add(job.moves_keys() ? CutChunk<Key> : CountChunk<Key>, job.rows * job.chunks, cost_of_passes);
  add(PlacePieces<Key>, job.rows, 0.001);
  add(job.moves_keys() ? MovePieces<Key> : ListChunk<Key>, job.rows * job.chunks, 0.2);
  if (selects) add(SelectInBucket<Key>, job.rows * job.buckets, 0.1 * cost_of_passes);
  return tensors[kResult];
}

Tensor AddJob(Graph& graph, const Job& job, const Tensor& keys, const Tensor& marks) {
  return keys.dtype == DType::kUint32 ? AddSteps<uint32_t>(graph, job, keys, marks)
                                      : AddSteps<uint64_t>(graph, job, keys, marks);
}

}  // namespace

Tensor SelectOnHost(Graph& graph, const Tensor& keys, const Tensor& ranks) {
  const Job job = JobFor(Goal::kKeysOfRanks, keys, ranks, keys.shape()[1]);
  const Tensor own = job.moves_keys() ? graph.Copy(keys, keys.layout) : keys;
  return TakeAlong(graph, AddJob(graph, job, own, ranks), ranks, 1);
}

Tensor PartitionRowsOnHost(Graph& graph, const Tensor& keys, const Tensor& ranks) {
  return AddJob(graph, JobFor(Goal::kPartition, keys, ranks, keys.shape()[1]), keys, ranks);
}

Tensor SplitPositionsOnHost(Graph& graph, const Tensor& keys, const Tensor& pivots, int64_t count) {
  return AddJob(graph, JobFor(Goal::kPositions, keys, pivots, count), keys, pivots);
}

}  // namespace sw
