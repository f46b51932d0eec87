#include "core/algorithms/attention/attention.h"

#include <algorithm>

#include "core/algorithms/attention/blocks.h"
#include "core/algorithms/product/matmul.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/tiles.h"
#include "core/device/traits.h"

namespace sw {
namespace attention {
namespace {

using ir::Value;

constexpr Reduction kSum = {ir::Op::kAdd};

// The softmax's numerators for the scores along an axis.
Tensor Weights(Graph& graph, const Tensor& scores, uint32_t axis) {
  const DType dtype = scores.dtype;
  const Tensor most = graph.Reduce(dtype, {scores, dtype}, axis, {ir::Op::kMax});
  const ElementFunction weight = [](E x) {
    return Exp(Select(x[0] == Hidden(x[0]), x[0], x[0] - x[1]));
  };
  return Compute(graph, dtype, dtype, {scores, most}, weight, 20);
}

// Divides weighted sums by the sum of their weights.
Tensor Normalized(Graph& graph, const Tensor& sums, const Tensor& weights, uint32_t axis) {
  const DType dtype = sums.dtype;
  const Tensor total = graph.Reduce(dtype, {weights, dtype}, axis, kSum);
  const ElementFunction share = [](E x) { return Select(x[1] == x[1].Like(0), x[1], x[0] / x[1]); };
  return Compute(graph, dtype, dtype, {sums, total}, share, 7);
}

Tensor InLayout(Graph& graph, const Tensor& x, DType dtype, const Layout& layout) {
  return graph.Copy(Compute(graph, dtype, dtype, {Reshaped(graph, x, layout.shape)}, nullptr),
                    layout);
}

// The definition, in plain nodes. It stores the scores, and serves where no block fits.
Tensor AttendPlainly(Graph& graph, const Attention& given, const Layout& layout) {
  constexpr uint32_t kKeys = 1U << 5;
  const DType wide = ComputedAs(given.q.dtype);
  const auto for_all_rows = [](const Tensor& x) { return WithNewAxis(WithNewAxis(x, 3), 3); };
  Tensor scores = Contract(graph, WithNewAxis(given.q, 5), for_all_rows(given.k), kKeys << 1, wide);
  scores = Compute(graph, wide, wide, {scores, given.scale}, MultiplyFactors);
  if (given.mask) {
    const ElementFunction masked = [](E x) {
      if (x[1].type() == DType::kBool) return Select(x[1], x[0], Hidden(x[0]));
      return Select(x[1] == Hidden(x[1]), x[1], x[0] + x[1]);
    };
    const DType as = given.mask->dtype == DType::kBool ? DType::kBool : wide;
    scores = Compute(graph, wide, {{scores, wide}, {WithNewAxis(*given.mask, 6), as}}, masked, 3);
  }
  if (given.is_causal) {
    const DType index = graph.device().DefaultInteger();
    const Tensor positions = Reshaped(graph, graph.Iota(given.positions()), {-1, 1, 1, 1});
    scores = Compute(
        graph, wide,
        {{scores, wide}, {positions, index}, {WithNewAxis(graph.Iota(given.keys()), 1), index}},
        [](E x) { return Select(x[2] <= x[1], x[0], Hidden(x[0])); }, 2);
  }
  const Tensor weights = Weights(graph, scores, kKeys);
  const Tensor sums = Contract(graph, weights, for_all_rows(given.v), kKeys, wide);
  return InLayout(graph, Normalized(graph, sums, weights, kKeys), given.q.dtype, layout);
}

int64_t ChunkKeys(const Attention& given, int64_t block_rows, const DeviceTraits& device) {
  constexpr int64_t kFewestKeys = 512;
  // This bounds rounding errors, and keeps loops within what old software rasterisers allow.
  constexpr int64_t kMostKeys = 32768;
  constexpr int64_t kHostBlocks = 32;
  const int64_t wanted = device.is_host() ? kHostBlocks : 4 * ParallelUnits(device);
  const int64_t blocks = given.matrices() * CeilDivide(given.rows(), block_rows);
  const int64_t for_speed = std::min(wanted / blocks, given.keys() / kFewestKeys);
  return CeilDivide(given.keys(), std::max(for_speed, CeilDivide(given.keys(), kMostKeys)));
}

void AddRoutine(Graph& graph, const Blocks& blocks) {
  const Attention& given = blocks.given;
  Routine routine{{given.q, given.k, given.v}, {blocks.result}};
  if (given.mask) routine.reads.push_back(*given.mask);
  if (blocks.statistics)
    routine.writes.insert(routine.writes.end(), blocks.statistics->begin(),
                          blocks.statistics->end());
  routine.make = [blocks, &device = graph.device()](std::span<const Storage> storages) {
    return (device.is_host() ? AttendOnHost : AttendOnGpu)(blocks, device, storages);
  };
  graph.Add(std::move(routine));
}

Tensor AttendInChunks(Graph& graph, Blocks blocks, const Layout& layout) {
  const DType wide = ComputedAs(blocks.given.q.dtype);
  Dims shape = layout.shape;
  shape.insert(shape.begin(), blocks.chunks());
  blocks.result = graph.Temporary(wide, Layout::RowMajor(shape));
  shape.back() = 1;
  const Tensor maxima = graph.Temporary(wide, Layout::RowMajor(shape));
  const Tensor totals = graph.Temporary(wide, Layout::RowMajor(shape));
  blocks.statistics = {maxima, totals};
  AddRoutine(graph, blocks);
  const Tensor weights =
      Compute(graph, wide, wide, {Weights(graph, maxima, 1), totals}, MultiplyFactors);
  const Tensor sums = Contract(graph, weights, blocks.result, 1, wide);
  return InLayout(graph, Normalized(graph, sums, weights, 1), blocks.given.q.dtype, layout);
}

}  // namespace

double Blocks::cost() const {
  constexpr int64_t kOfSoftmax = 24;
  return CostOfProduct(given.matrices(), given.rows(), given.keys(),
                       given.k.shape().back() + given.v.shape().back() + kOfSoftmax,
                       ComputedAs(given.q.dtype));
}

}  // namespace attention

Tensor Attend(Graph& graph, Attention attention, const Layout& dense_layout) {
  if (const int64_t seen = attention.positions(); attention.is_causal && seen < attention.keys()) {
    attention.k = Sliced(attention.k, Attention::kPositions, 0, seen);
    attention.v = Sliced(attention.v, Attention::kPositions, 0, seen);
    if (attention.mask)
      attention.mask = Sliced(*attention.mask, Attention::kPositions + 2, 0, seen);
  }
  const DeviceTraits& device = graph.device();
  const std::optional<int64_t> rows = device.is_host() ? attention::HostBlockRows(attention)
                                                       : attention::GpuBlockRows(attention, device);
  if (!rows) return attention::AttendPlainly(graph, attention, dense_layout);
  attention::Blocks blocks{attention, *rows, attention::ChunkKeys(attention, *rows, device)};
  if (blocks.chunks() > 1) return attention::AttendInChunks(graph, blocks, dense_layout);
  Tensor result = graph.Temporary(attention.q.dtype, dense_layout);
  blocks.result = WithNewAxis(result, 0);
  attention::AddRoutine(graph, blocks);
  return result;
}

}  // namespace sw
