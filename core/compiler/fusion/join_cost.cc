#include "core/compiler/fusion/join_cost.h"

#include <algorithm>
#include <cstdlib>

#include "core/device/traits.h"

namespace sw {
namespace {

// Fitted to the family `fused-join` of benchmarks/wide.py.
struct Prices {
  double kernel;
  double round_trip;    // an element's store and later load
  double guarded_load;  // with its bounds and its select
  double strided_load;  // in addition, if neighbouring lanes read different cache lines
  double row;           // the start of an innermost loop, for each piece
};
constexpr Prices kHostPrices = {
    .kernel = 5000, .round_trip = 7, .guarded_load = 3, .strided_load = 10, .row = 1000};
constexpr Prices kGpuPrices = {
    .kernel = 8e6, .round_trip = 40, .guarded_load = 4, .strided_load = 80, .row = 0};

const Prices& PricesOn(const DeviceTraits& device) {
  return device.is_host() ? kHostPrices : kGpuPrices;
}

double Count(const Dims& extents) { return static_cast<double>(ElementCount(extents)); }

// The loops that have several iterations, innermost first, much as Simplify will order them.
Dims LoopOrder(const Layout& guide) {
  Dims order;
  for (const int64_t loop : MemoryOrder(guide)) {
    if (guide.shape[loop] > 1) order.insert(order.begin(), loop);
  }
  return order;
}

Dims LoopOrder(const Node& root) {
  return LoopOrder((root.reduction ? std::get<Tensor>(root.inputs[0].source) : root.target).layout);
}

uint64_t BoundedLoops(std::span<const PieceRead> reads) {
  uint64_t loops = 0;
  for (const PieceRead& read : reads) {
    for (const Bound& bound : read.chosen) loops |= bound.position.VaryingAxes();
  }
  return loops;
}

// The number of innermost loops, if those are coalesced up to the first that is bounded. That one
// is taken in too if the nest is split, and otherwise only if it is the innermost.
double RowCount(const Dims& extents, const Dims& order, uint64_t bounded, bool is_split) {
  double length = 1;
  for (const int64_t loop : order) {
    const bool is_last = ((bounded >> loop) & 1) != 0 && extents[loop] > 1;
    if (!is_last || is_split || length == 1) length *= static_cast<double>(extents[loop]);
    if (is_last) break;
  }
  return Count(extents) / length;
}

// Whether a map that makes this read starts a loop for each row anyway, as one over a slice does.
// Many short rows are packed into blocks instead, which a split would prevent.
bool StartsEachRow(const Access& read, const Dims& extents, const Dims& order) {
  if (order.size() < 2 || read.strides[order[1]] == read.strides[order[0]] * extents[order[0]]) {
    return false;
  }
  return extents[order[0]] >= 64 || ElementCount(extents) < 1 << 14;
}

double OfSplitting(const Node& root, std::span<const PieceRead> reads, const Access& whole) {
  const Dims order = LoopOrder(root);
  double rows = 0;
  double cost = 0;
  for (const PieceRead& read : reads) {
    if (read.access.VaryingAxes() == 0) continue;
    const Dims part = BoxAround(read.valid, root.shape).extents;
    rows += RowCount(part, order, BoundedLoops(reads), /*is_split=*/true);
    if (part[order[0]] == 1) cost += kHostPrices.strided_load * Count(part);
  }
  if (StartsEachRow(whole, root.shape, order)) {
    rows -= Count(root.shape) / static_cast<double>(root.shape[order[0]]);
  }
  return cost + (kHostPrices.row * std::max(rows, 0.0));
}

}  // namespace

bool IsWorthSplitting(const Layout& target) {
  const Dims order = LoopOrder(target);
  if (order.empty()) return false;
  const double count = Count(target.shape);
  const double rows = count / static_cast<double>(target.shape[order[0]]);
  // The guards of one piece must cost as much as the kernels that the edges of a matrix can add.
  constexpr int kAddedKernels = 8;
  return (kHostPrices.guarded_load * count) + (kHostPrices.row * rows) >
         kAddedKernels * kHostPrices.kernel;
}

bool WillSplit(const DeviceTraits& device, const Node& root, const Domain& domain) {
  return device.is_host() && !root.reduction && IsWorthSplitting(root.target.layout) &&
         std::ranges::all_of(domain, [](const Bound& bound) { return bound.Loop().has_value(); });
}

JoinCosts::JoinCosts(const DeviceTraits& device, const Node& join, ProducerCost producer_cost)
    : device_(device), join_(join), producer_cost_(std::move(producer_cost)) {}

void JoinCosts::AddRead(const Node& root, const Mapping& mapping, const Domain& domain) {
  const std::vector<PieceRead> reads = ReadPieces(join_, mapping, domain, root.shape);
  if (reads.size() < 2) return;
  // One array within a constant border has cheap guards in a map that is too small to split.
  if (IsBordered(reads) && !root.reduction && !IsWorthSplitting(root.target.layout)) return;
  const auto splits = [&](const PieceRead& read) { return WillSplit(device_, root, read.chosen); };
  if (!std::ranges::all_of(reads, splits)) {
    inlined_ += OfGuards(root, reads);
  } else if (std::exchange(last_split_, &root) != &root) {
    inlined_ += OfSplitting(root, reads, mapping.Locate(join_.target));
  }
}

double JoinCosts::OfGuards(const Node& root, std::span<const PieceRead> reads) const {
  constexpr int64_t kElementsInLine = 16;
  const Prices& prices = PricesOn(device_);
  const Dims order = LoopOrder(root);
  const double count = Count(root.shape);
  const double rows = RowCount(root.shape, order, BoundedLoops(reads), /*is_split=*/false);
  double cost = 0;
  for (const PieceRead& read : reads) {
    if (read.access.VaryingAxes() == 0) continue;
    cost += (prices.guarded_load * count) + (prices.row * rows);
    const double needed = Count(BoxAround(read.valid, root.shape).extents);
    if (std::abs(read.access.strides[order[0]]) >= kElementsInLine) {
      cost += prices.strided_load * needed;
    }
    const std::optional<int> producer = producer_cost_(read.access.storage);
    cost += producer ? *producer * (count - needed) : prices.round_trip * needed;
  }
  return cost;
}

bool JoinCosts::PrefersInlining() const {
  const Prices& prices = PricesOn(device_);
  const auto kernels = static_cast<double>(PrefersOneKernel() ? 1 : join_.inputs.size());
  return inlined_ <= (kernels * prices.kernel) + (prices.round_trip * Count(join_.shape));
}

// Pieces of different arrays keep their own kernels, which are plain copies and seldom compile.
bool JoinCosts::PrefersOneKernel() const {
  std::optional<int> source;
  for (const Input& input : join_.inputs) {
    const auto& piece = std::get<Tensor>(input.source);
    if (std::ranges::all_of(piece.layout.strides, [](int64_t n) { return n == 0; })) continue;
    if (source.value_or(piece.storage) != piece.storage) return false;
    source = piece.storage;
  }
  if (WillSplit(device_, join_, {})) return false;
  const Prices& prices = PricesOn(device_);
  // A GPU computes this much while it waits for memory.
  const double hidden = device_.is_host() ? 0 : prices.round_trip * Count(join_.shape);
  const double saved = prices.kernel * static_cast<double>(join_.inputs.size() - 1);
  return OfGuards(join_, ReadPieces(join_, Mapping::Identity(join_.shape), {}, join_.shape)) <=
         saved + hidden;
}

}  // namespace sw
