#include "core/algorithms/select/bins.h"

#include "core/algorithms/select/selection.h"
#include "core/algorithms/select/tally.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/algorithms/workgroups.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/compiler/ir/hints.h"

namespace sw {
namespace {

using ir::Value;

// The number of each element's bin, and one that no bin has for the others.
Tensor SearchBins(Graph& graph, const Tensor& elements, const Tensor& edges) {
  const int64_t bins = edges.shape()[0] - 1;
  const Tensor x = Converted(graph, elements, edges.dtype);
  const Tensor places = SearchSorted(graph, Sliced(edges, 0, 0, bins), x, true);
  const DType type = IndexTypeFor(bins);
  return Compute(graph, type,
                 {{places, type}, {x, x.dtype}, {Sliced(edges, 0, bins, bins + 1), x.dtype}},
                 [](E v) { return Select(v[1] <= v[2], v[0], v[0].Like(0)) - v[0].Like(1); });
}

// The edges become a new vector, of a dtype in which kernels can compare the elements with them.
// The CPU has a faster search of its own, and so finds unequal bins beforehand.
Binning Prepared(Graph& graph, Binning binning) {
  if (!binning.edges) return binning;
  const Tensor& given = *binning.edges;
  const DType type = AccumulatorType(Promote(binning.elements.dtype, given.dtype, graph.device()));
  const Tensor edges = graph.Copy(Converted(graph, given, type), Layout::RowMajor(given.shape()));
  if (graph.device().is_host() && !binning.has_equal_widths) {
    return {SearchBins(graph, binning.elements, edges), binning.bins};
  }
  binning.edges = edges;
  return binning;
}

std::vector<Tensor> EdgesOf(const Binning& binning) {
  return binning.edges ? std::vector{*binning.edges} : std::vector<Tensor>();
}

TallyEntryOf FindByNumber(DispatchWriter& writer, int64_t bin_count) {
  const Value bins = writer.Size(bin_count);
  return [=](std::span<const Value> element) -> TallyEntry {
    const DType natural = UnsignedOfBits(std::max(Bits(element[0].type()), Bits(bins.type())));
    return {Convert(element[0], bins.type()),
            Convert(element[0], natural) < Convert(bins, natural)};
  };
}

// Guesses the bin as if all had one width, and searches only if its edges say otherwise. So the
// counts agree with the edges however those were rounded, and equal bins take constant time.
TallyEntryOf FindByEdges(DispatchWriter& writer, const Tensor& edges) {
  const DType real = IsFloat(edges.dtype) ? edges.dtype : DType::kFloat32;
  const Value zero = writer.Index(0);
  const Value one = writer.Index(1);
  const Value bins = writer.Size(edges.shape()[0] - 1);
  const Value lowest = writer.Load(edges, zero);
  const Value highest = writer.Load(edges, bins);
  const Value origin = Convert(lowest, real);
  const Value limit = Convert(bins - one, real);
  const Value scale = Convert(bins, real) / (Convert(highest, real) - origin);
  return [=, &writer](std::span<const Value> element) -> TallyEntry {
    const Value x = Convert(element[0], edges.dtype);
    const Value estimate = (Convert(x, real) - origin) * scale;
    const Value capped = Select(estimate < limit, estimate, limit);
    const Value guess = Min(
        Convert(Select(capped > capped.Like(0), capped, capped.Like(0)), bins.type()), bins - one);
    const Value is_inside = (lowest <= x) & (x <= highest);
    const auto ends_after = [&](Value bin) { return x < writer.Load(edges, IndexAdd(bin, one)); };
    const Value is_lower = is_inside & (x < writer.Load(edges, guess));
    const Value is_higher = is_inside & ~ends_after(guess);
    ir::Builder& b = writer.builder();
    const Value bin = b.Variable(guess);
    ir::IfRarely(is_lower | is_higher, [&] {
      b.Set(bin, FirstIndexWhere(Select(is_lower, zero, guess),
                                 Select(is_higher, bins - one, guess), ends_after));
    });
    return {b.Get(bin), is_inside};
  };
}

// Each element's bin, or the number of bins if it has none.
Tensor BinOfEach(Graph& graph, const Binning& binning, DType dtype) {
  if (!binning.edges) {
    const DType natural = UnsignedOfBits(std::max(Bits(binning.elements.dtype), Bits(dtype)));
    return Compute(graph, dtype, natural, {binning.elements, binning.bins},
                   [](E x) { return Min(x[0], x[1]); });
  }
  const Tensor& edges = *binning.edges;
  const Tensor& elements = binning.elements;
  const int64_t count = elements.shape()[0];
  Tensor result = graph.Temporary(dtype, Layout::RowMajor(elements.shape()));
  const int group_size = GroupSizeFor(graph.device());
  const auto make = [=](std::span<const Storage> storages) {
    DispatchWriter writer(storages, group_size,
                          IndexTypeFor(storages, std::array{elements, edges, result}, count));
    const TallyEntryOf find = FindByEdges(writer, edges);
    const Value i = writer.ItemNumber();
    writer.builder().If(i < writer.Size(count), [&] {
      const int64_t stride = elements.layout.strides[0];
      const Value address = IndexAdd(writer.Size(elements.layout.offset),
                                     stride == 1 ? i : IndexMul(i, writer.Size(stride)));
      const TallyEntry entry =
          find(std::array{Widen(writer.Load(elements, address), elements.dtype)});
      writer.Store(result, i, Select(entry.is_counted, entry.bin, writer.Size(binning.bins)));
    });
    return std::move(writer).Finish(CeilDivide(count, group_size), 2 * static_cast<double>(count));
  };
  graph.Add(Routine{{elements, edges}, {result}, make});
  return result;
}

bool IsEmpty(const Binning& binning) {
  return binning.bins == 0 || binning.elements.layout.count() == 0;
}

}  // namespace

Tensor CountByBin(Graph& graph, const Binning& binning) {
  const DType dtype = graph.device().DefaultInteger();
  if (IsEmpty(binning)) return Filled(graph, {binning.bins}, dtype, false);
  const Binning prepared = Prepared(graph, binning);
  const int64_t count = binning.elements.shape()[0];
  // The CPU's atomics are slow, and Tally needs one for each bin of each private table.
  if (HasHostScatters(graph.device()) && binning.bins > std::max<int64_t>(count / 256, 64)) {
    CheckShape(Dims{binning.bins}, 64);
    const Tensor keys = BinOfEach(graph, prepared, DType::kInt64);
    return Sliced(CountByKey(graph, keys, binning.bins + 1), 0, 0, binning.bins);
  }
  const Tensor table = Filled(graph, {1, binning.bins}, IndexTypeFor(count), false);
  const auto begin = [=](DispatchWriter& writer, Value /*row*/) {
    return prepared.edges ? FindByEdges(writer, *prepared.edges)
                          : FindByNumber(writer, prepared.bins);
  };
  AddTally(graph,
           {{Reshaped(graph, prepared.elements, {1, count})}, table, begin, EdgesOf(prepared)});
  return Converted(graph, Flattened(graph, table), dtype);
}

Tensor SumByBin(Graph& graph, const Binning& binning, const Tensor& weights, DType dtype) {
  if (IsEmpty(binning)) return Filled(graph, {binning.bins}, dtype, false);
  CheckShape(Dims{binning.bins}, 64);  // which leaves room for any table of sums
  const bool is_host = HasHostScatters(graph.device());
  const Tensor keys = BinOfEach(graph, Prepared(graph, binning),
                                is_host ? DType::kInt64 : IndexTypeFor(binning.bins));
  const auto sum = [&](const Tensor& reals) {
    return is_host ? Sliced(SumByKey(graph, keys, binning.bins + 1, reals), 0, 0, binning.bins)
                   : FixedPointSums(graph, keys, binning.bins, reals);
  };
  if (!IsComplex(weights.dtype)) {
    const Tensor reals = IsFloat(weights.dtype) ? weights : Converted(graph, weights, dtype);
    return graph.Copy(Converted(graph, sum(reals), dtype), Layout::RowMajor(Dims{binning.bins}));
  }
  return Compute(graph, dtype, PartOf(dtype),
                 {sum(PartView(weights, 0)), sum(PartView(weights, 1))},
                 [](E x) { return Value(x[0], x[1]); });
}

}  // namespace sw
