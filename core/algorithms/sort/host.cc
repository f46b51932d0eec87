// Sorts on the CPU: keys alone by a vectorised quicksort, and keys with positions by a radix sort.
// If the rows are many or short, each thread sorts whole rows.
//
// Otherwise it is a sample sort: all threads first distribute each row's keys into buckets, and
// then sort those. The range of a sample of the keys is cut into equal cells, and a table gives
// each cell the bucket of its quantile, so that buckets have similar sizes for most distributions.

#include <memory>
#include <numeric>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/radix_host.h"
#include "core/algorithms/sort/rows.h"
#include "core/compiler/codegen/host_polling.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr int64_t kGroupItems = 4096;
constexpr int64_t kLongRow = int64_t{1} << 16;
// The rows or buckets wanted for each thread, so that threads finish at about the same time.
constexpr int64_t kPiecesPerThread = 16;
constexpr int64_t kBucketItems = int64_t{1} << 13;
constexpr int64_t kMostBuckets = 1024;
constexpr int64_t kMostChunks = 256;
constexpr int64_t kSamplesPerBucket = 32;
constexpr int64_t kCellsPerBucket = 128;

enum Binding : uint8_t { kKeys, kSortedKeys, kPositions, kGrids, kTables, kCounts };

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
  bool gives_positions;
  Ties ties;
  int64_t group_rows;  // if threads take whole rows
  // Otherwise, for each row:
  int64_t buckets;
  int64_t chunks;  // consecutive keys that one thread deals

  int64_t cells() const { return buckets * kCellsPerBucket; }
};

// Null unless positions are wanted.
int64_t* PositionsFrom(const Arguments& arguments, void* const* bindings, int64_t first) {
  return arguments.gives_positions ? static_cast<int64_t*>(bindings[kPositions]) + first : nullptr;
}

template <typename Key>
Key RankOf(Key key, const Ties& ties) {
  return std::min(key == ties.twin ? static_cast<Key>(ties.twin_rank) : key,
                  static_cast<Key>(ties.highest_rank));
}

// A long row's share of the bindings.
template <typename Key>
struct Row {
  Row(const Arguments& arguments, void* const* bindings, int64_t row)
      : keys(static_cast<const Key*>(bindings[kKeys]) + (row * arguments.length)),
        sorted(static_cast<Key*>(bindings[kSortedKeys]) + (row * arguments.length)),
        positions(PositionsFrom(arguments, bindings, row * arguments.length)),
        grid(static_cast<Grid*>(bindings[kGrids]) + row),
        table(static_cast<uint16_t*>(bindings[kTables]) + (row * arguments.cells())),
        counts(static_cast<int64_t*>(bindings[kCounts]) +
               (row * arguments.chunks * arguments.buckets)) {}

  const Key* keys;
  Key* sorted;
  int64_t* positions;
  Grid* grid;
  uint16_t* table;
  int64_t* counts;  // by chunk and bucket; later where the chunk's keys go in the bucket
};

template <typename Key>
bool HasTies(std::span<const Key> keys, const Ties& ties) {
  if (ties.twin == ties.twin_rank) return false;
  const auto twin = static_cast<Key>(ties.twin);
  const auto highest = static_cast<Key>(ties.highest_rank);
  Key found = 0;  // with no early exit, so that the loop is vectorised
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) found |= Key{keys[i] == twin} | Key{keys[i] > highest};
  });
  return found != 0;
}

// The quicksort is not stable, so the keys that tie are put back in the order that they had.
template <typename Key>
void SortWithTies(std::span<Key> keys, const Ties& ties) {
  std::vector<Key> twins;
  std::vector<Key> highest;
  InStretches(0, std::ssize(keys), [&](int64_t begin, int64_t end) {
    for (const Key key : keys.subspan(begin, end - begin)) {
      if (key == ties.twin || key == ties.twin_rank) twins.push_back(key);
      if (key >= ties.highest_rank) highest.push_back(key);
    }
  });
  VectorSort(keys);
  std::ranges::copy(twins, std::ranges::lower_bound(keys, static_cast<Key>(ties.twin)));
  std::ranges::copy_backward(highest, keys.end());
}

// Sorts `rows` rows of one length in place. The positions may be null.
template <typename Key>
void SortEach(SortItems<Key> items, int64_t rows, int64_t length, const Ties& ties) {
  if (items.positions == nullptr) {
    const bool has_ties = HasTies(std::span<const Key>(items.keys, rows * length), ties);
    for (int64_t row = 0; row < rows; ++row) {
      const std::span<Key> keys(items.keys + (row * length), length);
      has_ties ? SortWithTies(keys, ties) : VectorSort(keys);
    }
    return;
  }
  // NOLINTBEGIN(modernize-avoid-c-arrays): a vector would be zeroed.
  const auto keys = std::make_unique_for_overwrite<Key[]>(length);
  const auto positions = std::make_unique_for_overwrite<int64_t[]>(length);
  // NOLINTEND(modernize-avoid-c-arrays)
  RadixSorter<Key> sorter;
  for (int64_t row = 0; row < rows; ++row) {
    sorter.Sort(items + (row * length), {keys.get(), positions.get()}, length);
  }
}

template <typename Key>
void SortWholeRows(const Arguments& arguments, void* const* bindings, int64_t group) {
  const int64_t length = arguments.length;
  const int64_t first = group * arguments.group_rows;
  const int64_t rows = std::min(arguments.group_rows, arguments.rows - first);
  int64_t* positions = PositionsFrom(arguments, bindings, first * length);
  for (int64_t row = 0; positions != nullptr && row < rows; ++row) {
    InStretches(0, length, [first = positions + (row * length)](int64_t begin, int64_t end) {
      std::iota(first + begin, first + end, begin);
    });
  }
  SortEach<Key>({static_cast<Key*>(bindings[kKeys]) + (first * length), positions}, rows, length,
                arguments.ties);
}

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
  constexpr int64_t kItemsPerPage = (int64_t{2} << 20) / sizeof(int64_t);
  for (int64_t i = CeilDivide(begin, kItemsPerPage) * kItemsPerPage; i < end; i += kItemsPerPage) {
    row.sorted[i] = 0;
    if (row.positions != nullptr) row.positions[i] = 0;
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
      [=](int64_t i, Key key, int64_t place) {
        if (kMoves) row.sorted[place] = key;
        if (kMoves && row.positions != nullptr) row.positions[place] = i;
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
  SortEach<Key>({row.sorted + begin, row.positions == nullptr ? nullptr : row.positions + begin}, 1,
                end - begin, arguments.ties);
}

void AddStep(Graph& graph, HostFunction<Arguments> step, const Arguments& arguments,
             const std::vector<Tensor>& tensors, int64_t groups, double cost_of_item) {
  AddHostStep(graph, step, arguments, tensors, groups,
              cost_of_item * static_cast<double>(arguments.rows * arguments.length));
}

template <typename Key>
Tensor SortRowsOf(Graph& graph, const RowSort& sort) {
  const int64_t rows = sort.rows();
  const Layout& layout = sort.keys.layout;
  // Buckets exist to share work among threads, but a radix sort also needs them to fit the cache.
  const int64_t threads = graph.device().compute_units;
  const int64_t wanted = kPiecesPerThread * threads;
  const bool takes_whole_rows =
      sort.length < kLongRow || rows >= wanted || (threads == 1 && !sort.gives_positions);
  const Tensor sorted = takes_whole_rows ? sort.keys : graph.Temporary(sort.keys.dtype, layout);
  Tensor result = sort.gives_positions ? graph.Temporary(DType::kInt64, layout) : sorted;
  std::vector<Tensor> tensors = {sort.keys, sorted, result};
  Arguments arguments{.rows = rows,
                      .length = sort.length,
                      .gives_positions = sort.gives_positions,
                      .ties = sort.ties};
  if (takes_whole_rows) {
    arguments.group_rows = CeilDivide(kGroupItems, sort.length);
    AddStep(graph, SortWholeRows<Key>, arguments, tensors, CeilDivide(rows, arguments.group_rows),
            10);
    return result;
  }
  const int64_t pieces = sort.length / kBucketItems;
  arguments.buckets = std::min({pieces, sort.gives_positions ? pieces : wanted, kMostBuckets});
  arguments.chunks = std::min(pieces, kMostChunks);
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

Tensor SortRowsOnHost(Graph& graph, const RowSort& sort) {
  Tensor result = sort.keys.dtype == DType::kUint32 ? SortRowsOf<uint32_t>(graph, sort)
                                                    : SortRowsOf<uint64_t>(graph, sort);
  if (sort.gives_positions && !graph.device().int64) {
    // Such a device's kernels can read only the low halves.
    result.dtype = DType::kInt32;
    for (int64_t& stride : result.layout.strides) stride *= 2;
  }
  return result;
}

}  // namespace sw
