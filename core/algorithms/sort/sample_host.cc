// A sample sort on the CPU, for long rows and many threads. All threads first distribute each row's
// keys into buckets, and then sort those. The range of a sample of the keys is cut into equal
// cells, and a table gives each cell the bucket of its quantile, so that buckets have similar sizes
// for most distributions.

#include <array>
#include <utility>
#include <vector>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/deal_host.h"
#include "core/algorithms/sort/host.h"
#include "core/device/traits.h"

namespace sw {
namespace {

// The buckets wanted for each thread, so that threads finish at about the same time.
constexpr int64_t kPiecesPerThread = 16;
constexpr int64_t kBucketItems = int64_t{1} << 13;
constexpr int64_t kMostBuckets = 1024;
constexpr int64_t kMostChunks = 256;
constexpr int64_t kSamplesPerBucket = 32;
constexpr int64_t kCellsPerBucket = 128;

enum Binding : uint8_t { kKeys, kSortedKeys, kGrids, kTables, kCounts };

// Cuts the range of the keys into equal cells: a key's cell is (key - lowest) >> shift.
struct Grid {
  uint64_t lowest;
  uint64_t highest;
  uint64_t shift;

  uint64_t CellOf(uint64_t rank) const {
    return (std::min(std::max(rank, lowest), highest) - lowest) >> shift;
  }
};

struct Arguments {
  int64_t rows;
  int64_t length;
  Ties ties;
  // For each row:
  int64_t buckets;
  int64_t chunks;  // consecutive keys that one thread deals

  int64_t cells() const { return buckets * kCellsPerBucket; }
};

// A long row's share of the bindings.
template <typename Key>
struct Row {
  Row(const Arguments& arguments, void* const* bindings, int64_t row)
      : keys(static_cast<const Key*>(bindings[kKeys]) + (row * arguments.length)),
        sorted(static_cast<Key*>(bindings[kSortedKeys]) + (row * arguments.length)),
        grid(static_cast<Grid*>(bindings[kGrids]) + row),
        table(static_cast<uint16_t*>(bindings[kTables]) + (row * arguments.cells())),
        counts(static_cast<int64_t*>(bindings[kCounts]) +
               (row * arguments.chunks * arguments.buckets)) {}

  const Key* keys;
  Key* sorted;
  Grid* grid;
  uint16_t* table;
  int64_t* counts;  // by chunk and bucket; later where the chunk's keys go in the bucket
};

template <typename Key>
void ChooseBuckets(const Arguments& arguments, void* const* bindings, int64_t group) {
  const Row<Key> row(arguments, bindings, group);
  std::vector<uint64_t> sample(arguments.buckets * kSamplesPerBucket);
  const uint64_t step = arguments.length / sample.size();
  for (size_t i = 0; i < sample.size(); ++i) {
    sample[i] = RankOf(row.keys[JitteredPosition(i, step)], arguments.ties);
  }
  // The range leaves out the sample's outliers, which would leave most cells empty. They go in the
  // outermost cells.
  const auto low = sample.begin() + (kSamplesPerBucket / 2);
  const auto high = sample.end() - (kSamplesPerBucket / 2);
  std::ranges::nth_element(sample, high);
  std::nth_element(sample.begin(), low, high);
  Grid& grid = *row.grid = {*low, *high, 0};
  while (std::cmp_greater_equal(grid.CellOf(grid.highest), arguments.cells())) ++grid.shift;

  std::fill_n(row.table, arguments.cells(), 0);
  for (const uint64_t key : sample) ++row.table[grid.CellOf(key)];
  int64_t before = 0;
  for (int64_t cell = 0; cell < arguments.cells(); ++cell) {
    const int64_t bucket = std::min(before / kSamplesPerBucket, arguments.buckets - 1);
    before += std::exchange(row.table[cell], static_cast<uint16_t>(bucket));
  }
}

// Faults in the output's pages chunk by chunk. Otherwise the first keys that are moved would fault
// in a huge page for every bucket, which can take a second in which no interrupt is noticed.
template <typename Key>
void TouchHugePages(const Row<Key>& row, int64_t begin, int64_t end) {
  constexpr int64_t kItemsPerPage = (int64_t{2} << 20) / sizeof(Key);
  for (int64_t i = CeilDivide(begin, kItemsPerPage) * kItemsPerPage; i < end; i += kItemsPerPage) {
    row.sorted[i] = 0;
  }
}

// Counts a chunk's keys for each bucket, or with kMoves, puts them there.
template <typename Key, bool kMoves>
void DealChunk(const Arguments& arguments, void* const* bindings, int64_t group) {
  const Row<Key> row(arguments, bindings, group / arguments.chunks);
  const Ties ties = arguments.ties;
  const Grid grid = *row.grid;
  const int64_t chunk = group % arguments.chunks;
  const int64_t chunk_length = CeilDivide(arguments.length, arguments.chunks);
  const int64_t end = std::min((chunk + 1) * chunk_length, arguments.length);
  int64_t* const counts = row.counts + (chunk * arguments.buckets);
  std::array<int64_t, kMostBuckets> next{};
  if constexpr (kMoves) std::copy_n(counts, arguments.buckets, next.begin());
  Deal(
      chunk * chunk_length, end, next.data(), [=](int64_t i) { return row.keys[i]; },
      [=](Key key) { return row.table[grid.CellOf(RankOf(key, ties))]; },
      [=](int64_t /*i*/, Key key, int64_t place) {
        if (kMoves) row.sorted[place] = key;
      });
  if constexpr (!kMoves) {
    std::copy_n(next.begin(), arguments.buckets, counts);
    TouchHugePages(row, chunk * chunk_length, end);
  }
}

template <typename Key>
void PlaceBuckets(const Arguments& arguments, void* const* bindings, int64_t group) {
  const Row<Key> row(arguments, bindings, group);
  int64_t total = 0;
  for (int64_t bucket = 0; bucket < arguments.buckets; ++bucket) {
    for (int64_t chunk = 0; chunk < arguments.chunks; ++chunk) {
      total += std::exchange(row.counts[(chunk * arguments.buckets) + bucket], total);
    }
  }
}

template <typename Key>
void SortBucket(const Arguments& arguments, void* const* bindings, int64_t group) {
  const Row<Key> row(arguments, bindings, group / arguments.buckets);
  const int64_t bucket = group % arguments.buckets;
  const int64_t begin = row.counts[bucket];
  const int64_t end = bucket + 1 < arguments.buckets ? row.counts[bucket + 1] : arguments.length;
  SortKeys<Key>({row.sorted + begin, row.sorted + end}, arguments.ties);
}

void AddStep(Graph& graph, HostFunction<Arguments> step, const Arguments& arguments,
             const std::vector<Tensor>& tensors, int64_t groups, double cost_of_item) {
  AddHostStep(graph, step, arguments, tensors, groups,
              cost_of_item * static_cast<double>(arguments.rows * arguments.length));
}

template <typename Key>
Tensor SampleSortOf(Graph& graph, const RowSort& sort) {
  const int64_t rows = sort.rows();
  const int64_t pieces = sort.length / kBucketItems;
  const int64_t wanted = kPiecesPerThread * graph.device().compute_units;
  const Arguments arguments{.rows = rows,
                            .length = sort.length,
                            .ties = sort.ties,
                            .buckets = std::min({pieces, wanted, kMostBuckets}),
                            .chunks = std::min(pieces, kMostChunks)};
  Tensor result = graph.Temporary(sort.keys.dtype, sort.keys.layout);
  std::vector<Tensor> tensors = {sort.keys, result};
  const auto add_table = [&](DType dtype, int64_t columns) {
    tensors.push_back(graph.Temporary(dtype, Layout::RowMajor(Dims{rows, columns})));
  };
  add_table(DType::kUint64, sizeof(Grid) / sizeof(uint64_t));
  add_table(DType::kUint16, arguments.cells());
  add_table(DType::kInt64, arguments.chunks * arguments.buckets);
  AddStep(graph, ChooseBuckets<Key>, arguments, tensors, rows, 0.1);
  AddStep(graph, DealChunk<Key, false>, arguments, tensors, rows * arguments.chunks, 1);
  AddStep(graph, PlaceBuckets<Key>, arguments, tensors, rows, 0.01);
  AddStep(graph, DealChunk<Key, true>, arguments, tensors, rows * arguments.chunks, 3);
  AddStep(graph, SortBucket<Key>, arguments, tensors, rows * arguments.buckets, 6);
  return result;
}

}  // namespace

Tensor SampleSort(Graph& graph, const RowSort& sort) {
  return sort.keys.dtype == DType::kUint32 ? SampleSortOf<uint32_t>(graph, sort)
                                           : SampleSortOf<uint64_t>(graph, sort);
}

}  // namespace sw
