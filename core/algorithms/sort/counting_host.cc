// A stable argsort of narrow keys on the CPU: an LSD radix sort, with a counting sort for each
// byte. Between two passes, an item holds a position with its key's high byte below it.

#include <array>

#include "core/algorithms/host_steps.h"
#include "core/algorithms/sort/deal_host.h"
#include "core/algorithms/sort/host.h"
#include "core/device/traits.h"

namespace sw {
namespace {

constexpr int64_t kByteValues = 256;
using ByteCounts = std::array<int64_t, kByteValues>;

enum Binding : uint8_t { kSource, kCounts, kTarget };

struct BytePass {
  int64_t length;  // of a row
  int64_t chunks;  // of each row; a single one counts its own bytes
  bool is_last;
};

// Consecutive elements of a row that one thread deals: keys in the first pass, and then items.
template <typename Source>
struct ByteChunk {
  ByteChunk(const BytePass& pass, void* const* bindings, int64_t group)
      : row(group / pass.chunks),
        number(group % pass.chunks),
        source(static_cast<const Source*>(bindings[kSource]) + (row * pass.length)),
        begin(pass.length * number / pass.chunks),
        end(pass.length * (number + 1) / pass.chunks) {}

  template <typename Take>
  void DealAll(ByteCounts& next, Take take) const {
    Deal(
        begin, end, next.data(), [source = source](int64_t i) { return source[i]; },
        [](Source element) { return element % kByteValues; }, take);
  }

  ByteCounts Count() const {
    ByteCounts counts = {};
    DealAll(counts, [](int64_t, Source, int64_t) {});
    return counts;
  }

  int64_t row;
  int64_t number;
  const Source* source;
  int64_t begin;
  int64_t end;
};

template <typename Source>
void CountBytes(const BytePass& pass, void* const* bindings, int64_t group) {
  static_cast<ByteCounts*>(bindings[kCounts])[group] =
      ByteChunk<Source>(pass, bindings, group).Count();
}

// Where the first element with each byte goes, for one of a row's chunks.
ByteCounts FirstPlaces(std::span<const ByteCounts> chunks, int64_t number) {
  ByteCounts places;
  int64_t total = 0;
  for (int64_t byte = 0; byte < kByteValues; ++byte) {
    for (int64_t chunk = 0; chunk < std::ssize(chunks); ++chunk) {
      if (chunk == number) places[byte] = total;
      total += chunks[chunk][byte];
    }
  }
  return places;
}

template <typename Source>
void MoveByByte(const BytePass& pass, void* const* bindings, int64_t group) {
  const ByteChunk<Source> chunk(pass, bindings, group);
  const auto* counted = static_cast<const ByteCounts*>(bindings[kCounts]);
  ByteCounts next =
      pass.chunks == 1
          ? FirstPlaces(std::array<ByteCounts, 1>{chunk.Count()}, 0)
          : FirstPlaces(std::span(counted + (chunk.row * pass.chunks), pass.chunks), chunk.number);
  uint64_t* target = static_cast<uint64_t*>(bindings[kTarget]) + (chunk.row * pass.length);
  const uint64_t factor = pass.is_last ? 1 : kByteValues;
  chunk.DealAll(next, [=](int64_t i, Source element, int64_t place) {
    constexpr bool kIsKey = sizeof(Source) < sizeof(uint64_t);
    target[place] = (kIsKey ? i * factor : 0) + (element / kByteValues);
  });
}

template <typename Source>
Tensor AddBytePass(Graph& graph, const Tensor& source, const BytePass& pass) {
  const int64_t groups = source.layout.count() / pass.length * pass.chunks;
  const auto cost = static_cast<double>(source.layout.count());
  Tensor counts = source;
  if (pass.chunks > 1) {
    counts = graph.Temporary(DType::kInt64, Layout::RowMajor(Dims{groups, kByteValues}));
    AddHostRoutine(graph, CountBytes<Source>, pass, {source}, {counts}, groups, cost / 2);
  }
  Tensor target = graph.Temporary(DType::kInt64, source.layout);
  AddHostRoutine(graph, MoveByByte<Source>, pass, {source, counts}, {target}, groups, 2 * cost);
  return target;
}

}  // namespace

Tensor ArgSortByCounting(Graph& graph, const RowSort& sort) {
  constexpr int64_t kLeastChunk = 8192;
  constexpr int64_t kMostChunks = 64;
  const int64_t wanted = CeilDivide(graph.device().compute_units, sort.rows());
  const int64_t chunks =
      std::clamp<int64_t>(std::min(wanted, sort.length / kLeastChunk), 1, kMostChunks);
  const bool has_one_byte = sort.key_bits <= 8;
  const Tensor first = AddBytePass<uint32_t>(graph, sort.keys, {sort.length, chunks, has_one_byte});
  return has_one_byte ? first : AddBytePass<uint64_t>(graph, first, {sort.length, chunks, true});
}

}  // namespace sw
