#include "core/compiler/schedule/product_shapes.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/compiler/graph/indexes.h"
#include "core/compiler/schedule/reduction_shapes.h"
#include "core/compiler/schedule/unroll.h"
#include "core/compiler/schedule/vectors.h"
#include "core/device/traits.h"

namespace sw {
namespace {

struct Sizes {
  Sizes(const LoopNest& nest, const ProductAxes& axes)
      : batch(CountOf(nest, axes.batch)),
        lines{CountOf(nest, axes.lines[0]), CountOf(nest, axes.lines[1])},
        depth(CountOf(nest, axes.depth)) {}

  size_t narrow_side() const { return lines[0] <= lines[1] ? 0 : 1; }
  int64_t fewer() const { return lines[narrow_side()]; }
  int64_t more() const { return lines[1 - narrow_side()]; }
  // Each number of rows is a kernel of its own, which only a large factor repays.
  bool HasFewRows() const { return fewer() <= kFewRows && more() * depth >= int64_t{1} << 20; }
  bool IsLarge() const { return batch * lines[0] * lines[1] * depth >= int64_t{1} << 28; }

  int64_t batch;
  std::array<int64_t, 2> lines;
  int64_t depth;
};

struct Candidate {
  TileShape tile;
  double cost;  // of a multiplication, as a multiple of what it costs in the best tile of scalars
};

// Each is a further kernel for a product whose sizes vary, so there are few.
constexpr auto kScalarTiles = std::to_array<Candidate>({
    {{{16, 16}, {8, 8}, 16}, 4.0},
    {{{64, 64}, {16, 16}, 16}, 1.6},
    {{{64, 128}, {8, 16}, 8}, 1.1},
    {{{128, 64}, {16, 8}, 8}, 1.1},
    {{{128, 128}, {16, 16}, 8}, 1.0},
});

bool Fits(const TileShape& tile, std::array<bool, 2> lies_across, DType summed_as,
          const DeviceTraits& device) {
  const int64_t bytes = tile.SlabBytes(0, lies_across[0], summed_as) +
                        tile.SlabBytes(1, lies_across[1], summed_as) +
                        (int64_t{tile.strips_size()} * ItemSize(summed_as));
  return tile.DividesEvenly() && tile.group_size() <= device.workgroup_budget &&
         bytes <= device.max_local_memory_bytes;
}

// A tile of scalars gets a shallower slab where the local memory is small.
TileShape Shrunk(TileShape tile, DType summed_as, const DeviceTraits& device) {
  if (!tile.fragments.exists() && !Fits(tile, {}, summed_as, device)) tile.slab_depth = 8;
  return tile;
}

// Factors that are loaded element by element need more work-items, and shallower slabs, to leave
// room in the registers.
std::vector<Candidate> FragmentTiles(const ir::FragmentShape& fragments, bool has_vectors,
                                     const DeviceTraits& device) {
  const auto tile = [&](int32_t down, int32_t across, int32_t steps, int32_t subgroups) {
    return FragmentTile({down * fragments.rows, across * fragments.columns},
                        steps * fragments.depth,
                        subgroups * static_cast<int32_t>(device.subgroup_size), fragments, device);
  };
  // A software device would take many seconds to compile a larger one.
  if (device.type == "cpu") return {{tile(4, 4, 2, 4), 0.3}};
  if (!has_vectors) {
    return {{tile(4, 4, 2, 8), 0.6},
            {tile(4, 8, 2, 8), 0.45},
            {tile(8, 4, 2, 8), 0.45},
            {tile(8, 8, 2, 8), 0.3}};
  }
  return {{tile(4, 4, 4, 4), 0.25},
          {tile(4, 8, 4, 4), 0.18},
          {tile(8, 4, 4, 4), 0.18},
          {tile(8, 8, 2, 4), 0.15},
          {tile(8, 8, 4, 4), 0.13}};
}

// Whether the factor's loads are closer together along its lines than along the depth.
bool LiesAcross(const LoopNest& nest, const ProductAxes& axes, size_t side, int factor) {
  const std::vector<bool> is_behind = nest.TermsBehind({&factor, 1});
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    if (!is_behind[t] || !nest.terms[t].reads_memory()) continue;
    const Dims& strides = nest.terms[t].access.strides;
    const int64_t across = std::abs(strides[axes.lines[side].back()]);
    const int64_t along = std::abs(strides[axes.depth.back()]);
    if (across == 0 || along == 0) continue;
    // The few taps of a window do not fill a line of the cache.
    return across < along || (across <= 2 && nest.extents[axes.depth.back()] < kHalfRun);
  }
  return false;
}

// In the time that one of the device's units takes for a multiplication.
double EstimateTime(const Candidate& candidate, const Sizes& sizes, int64_t chunks, int64_t units) {
  // With fewer work-items than this, a unit waits for its loads.
  constexpr double kBusyItems = 320;
  constexpr double kEpilogueSteps = 24;
  constexpr double kOfPartialSum = 50;
  constexpr double kOfLaunch = 6e5;
  // Each slab is fetched while the one before is multiplied, so it takes at least that latency.
  constexpr double kOfFetch = 6.5e4;
  const TileShape& tile = candidate.tile;
  const int64_t tiles = sizes.batch * CeilDivide(sizes.lines[0], tile.lines[0]) *
                        CeilDivide(sizes.lines[1], tile.lines[1]);
  const double turns = std::max(static_cast<double>(CeilDivide(tiles * chunks, units)),
                                kBusyItems / std::max(tile.group_size(), 256));
  const double area = turns * tile.lines[0] * tile.lines[1];
  const auto slabs = static_cast<double>(CeilDivide(sizes.depth, chunks * tile.slab_depth));
  const double time = (slabs * std::max(area * candidate.cost * tile.slab_depth, kOfFetch)) +
                      (area * kEpilogueSteps * std::max(candidate.cost, 1.0));
  if (chunks == 1) return time;
  const auto sums = static_cast<double>(sizes.batch * sizes.lines[0] * sizes.lines[1]);
  return time + kOfLaunch +
         (kOfPartialSum * sums * static_cast<double>(chunks) / static_cast<double>(units));
}

// Short chunks bound rounding errors, and keep loops within what old software rasterisers allow. A
// large result gets longer ones, so that its partial sums take less memory than its factors.
int64_t FewestChunks(const Sizes& sizes) {
  return CeilDivide(sizes.depth, 4 * std::clamp<int64_t>(sizes.fewer(), 512, 8192));
}

// Whether the CPU's own loops beat a fused reduction for a vector times a plain matrix.
bool SuitsVectorLoops(const MatrixNest& matrix, const Access& access, DType summed_as) {
  constexpr int64_t kFewestElements = 256;
  constexpr int64_t kShortest = 12;  // of the axis that the loops take in vectors
  const int64_t lines = matrix.axes[0][0];
  const int64_t depth = matrix.axes[1][0];
  const int64_t along = access.strides[depth] == 1 ? depth : lines;
  const Dims& extents = matrix.nest.extents;
  return IsFloat(summed_as) && access.strides[along] == 1 && extents[along] >= kShortest &&
         extents[lines] * extents[depth] >= kFewestElements;
}

bool SuitsTiles(const LoopNest& nest, const Graph& graph) {
  const ProductAxes given = AxesOfProduct(nest);
  const Sizes sizes(nest, given);
  const DType summed_as = TermsOfProduct(nest).summed_as;
  const DeviceTraits& device = graph.device();
  if (sizes.more() == 1 || sizes.depth == 1 || IsComplex(summed_as)) return false;
  if (!device.is_host()) {
    return sizes.fewer() > 1 && sizes.fewer() * sizes.more() > 32 && !sizes.HasFewRows() &&
           Fits(Shrunk(kScalarTiles[0].tile, summed_as, device), {}, summed_as, device);
  }
  if (sizes.fewer() > 1 && !sizes.HasFewRows()) return true;
  LoopNest arranged = nest;
  const ProductAxes axes = ArrangeProduct(arranged);
  const MatrixNest large = FactorOf(arranged, axes, 1 - Sizes(arranged, axes).narrow_side());
  const std::optional<Access> plain = large.AsPlainAccess(summed_as, graph.storages());
  return plain && (sizes.fewer() > 1 || SuitsVectorLoops(large, *plain, summed_as));
}

bool LoadsBytes(const Term& term) { return term.reads_memory() && ItemSize(term.dtype) == 1; }

// The most lines of the large factor that a GPU's team should take together. They share their loads
// of the few rows, which would otherwise move many times the large factor's bytes through the
// cache.
int64_t LinesOfTeam(const LoopNest& nest, const ProductAxes& axes, const Sizes& sizes) {
  constexpr int64_t kFewestTeams = 1024;
  const size_t side = 1 - sizes.narrow_side();
  if (axes.lines[side].empty() || axes.depth.empty() ||
      LiesAcross(nest, axes, side, TermsOfProduct(nest).factors[side])) {
    return 1;
  }
  const int64_t extent = nest.extents[axes.lines[side].back()];
  int64_t count = std::ranges::any_of(nest.terms, LoadsBytes) ? 4 : 2;
  while (count > 1 && (extent % count != 0 || sizes.batch * sizes.more() / count < kFewestTeams)) {
    count /= 2;
  }
  return count;
}

}  // namespace

void DemoteUnlessTiled(LoopNest& nest, const Graph& graph) {
  if (nest.is_product() && !SuitsTiles(nest, graph)) nest.kind = LoopNest::Kind::kReduction;
}

void UnrollFewRows(LoopNest& nest, const Graph& graph) {
  constexpr int64_t kMostParts = 4;
  if (nest.kind != LoopNest::Kind::kReduction || !nest.inner_loops.empty() || !SumsProducts(nest)) {
    return;
  }
  const ProductAxes axes = AxesOfProduct(nest);
  const Sizes sizes(nest, axes);
  if (!sizes.HasFewRows()) return;
  LoopNest unrolled = nest;
  for (const int64_t axis : axes.depth) {
    const auto is_packed = [&](const Term& term) {
      return LoadsBytes(term) && term.access.strides[axis] == 0;
    };
    if (nest.extents[axis] <= kMostParts && std::ranges::any_of(nest.terms, is_packed)) {
      unrolled = UnrollIntoSum(unrolled, axis);
      break;
    }
  }
  for (const int64_t axis : axes.lines[sizes.narrow_side()]) {
    unrolled = UnrollIntoTuple(unrolled, axis);
  }
  const Dims& lines = axes.lines[1 - sizes.narrow_side()];
  for (int64_t count = graph.device().is_host() ? 1 : LinesOfTeam(nest, axes, sizes); count > 0;
       count /= 2) {
    LoopNest tuple = count > 1 ? UnrollRunsIntoTuple(unrolled, lines.back(), count) : unrolled;
    if (!CanSchedule(tuple, graph.device())) continue;
    nest = std::move(tuple);
    return;
  }
}

GpuTiling ChooseGpuTiling(LoopNest& nest, const ProductAxes& axes, const Graph& graph) {
  constexpr int64_t kLeastChunkDepth = 64;
  const DeviceTraits& device = graph.device();
  const ProductTerms terms = TermsOfProduct(nest);
  const Sizes sizes(nest, axes);
  GpuTiling best{.runs = {1, 1, 1}};
  for (const size_t side : {0, 1}) {
    best.lies_across[side] = LiesAcross(nest, axes, side, terms.factors[side]);
  }
  std::vector<Candidate> candidates(kScalarTiles.begin(), kScalarTiles.end());
  LoopNest marked = nest;
  const ir::FragmentShape fragments = FragmentsFor(device, nest.terms[terms.factors[0]].dtype);
  if (fragments.exists()) {
    for (const size_t side : {0, 1}) {
      const int64_t axis = (best.lies_across[side] ? axes.lines[side] : axes.depth).back();
      if (nest.extents[axis] % kHalfRun == 0 &&
          TryVectorLoads(marked, nest.TermsBehind({&terms.factors[side], 1}), axis, kHalfRun,
                         graph.storages())) {
        best.runs[side] = kHalfRun;
      }
    }
    const bool has_vectors = best.runs[0] > 1 && best.runs[1] > 1;
    // They come first, and so win a tie between tiles that only wait for their slabs.
    const std::vector<Candidate> tiles = FragmentTiles(fragments, has_vectors, device);
    candidates.insert(candidates.begin(), tiles.begin(), tiles.end());
  }

  double least = std::numeric_limits<double>::infinity();
  for (Candidate& candidate : candidates) {
    candidate.tile = Shrunk(candidate.tile, terms.summed_as, device);
    if (!Fits(candidate.tile, best.lies_across, terms.summed_as, device)) continue;
    // Each tile is a further kernel, which an oblong one repays only in a large product.
    if (candidate.tile.lines[0] != candidate.tile.lines[1] && !sizes.IsLarge()) continue;
    const int64_t fewest = FewestChunks(sizes);
    const int64_t most = std::max(fewest, std::min<int64_t>(sizes.depth / kLeastChunkDepth, 4096));
    for (int64_t chunks = fewest; chunks <= most; chunks += 1 + (chunks / 4)) {
      const double time = EstimateTime(candidate, sizes, chunks, ParallelUnits(device));
      if (time >= least) continue;
      least = time;
      best.tile = candidate.tile;
      const int64_t slab = candidate.tile.slab_depth;
      best.chunk_depth = CeilDivide(CeilDivide(sizes.depth, chunks), slab) * slab;
    }
  }
  if (best.tile.fragments.exists()) {
    nest = std::move(marked);
  } else {
    best.runs = {1, 1, 1};
  }
  return best;
}

}  // namespace sw
