// Divides a GEMM among the CPU's threads, as independent blocks of the result. Only the blocks
// depend on the number of threads, and they do not affect the result's bits.

#include <algorithm>
#include <utility>

#include "core/compiler/codegen/host_routine.h"
#include "core/compiler/codegen/product/host_matrices.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/schedule/split.h"
#include "core/device/traits.h"

namespace sw {
namespace matmul {
namespace {

constexpr int64_t kMostPassDepth = 256;
constexpr int64_t kMostPasses = 128;  // in a chunk, which bounds rounding errors
// The sizes of a block's packed columns, and of its sums if those wait for an epilogue. They are
// within a recent core's L2 cache.
constexpr int64_t kPackedBytes = int64_t{192} << 10;
constexpr int64_t kSumsBytes = int64_t{512} << 10;

// An even division of lines into blocks of whole tiles.
struct Cut {
  int64_t lines;
  int64_t tile;
  int64_t blocks = 1;

  int64_t tiles() const { return CeilDivide(lines, tile); }
  int64_t length() const { return lines / blocks; }
  int64_t Start(int64_t block) const {
    if (block == 0 || block == blocks) return block == 0 ? 0 : lines;
    return tile * ((tiles() / blocks * block) + (tiles() % blocks * block / blocks));
  }
  Span Take(int64_t& group) const {
    // Dividing would take as long as a tiny product.
    if (blocks == 1) return {0, lines};
    const int64_t block = TakeDigit(group, blocks);
    return {Start(block), Start(block + 1) - Start(block)};
  }
};

struct Division {
  int64_t matrices;
  Cut rows;
  Cut columns;
  int64_t depth;
  int64_t chunk_depth;
  int64_t pass_depth;

  bool is_vector() const { return rows.lines == 1; }
  int64_t chunks() const { return CeilDivide(depth, chunk_depth); }
  int64_t blocks() const { return chunks() * matrices * rows.blocks * columns.blocks; }
};

Span Within(Span outer, Span inner) { return {outer.first + inner.first, inner.count}; }

class Gemm : public HostWork {
 public:
  Gemm(const Division& division, BlockLoops loops, std::vector<HostMatrices> matrices)
      : division_(division), loops_(loops), matrices_(std::move(matrices)) {}

  void Load(Device& device) override {
    for (HostMatrices& matrices : matrices_) matrices.Load(device);
  }

  void Run(const sw_host_dispatch& dispatch, int64_t group) const override {
    const HostMatrices& left = matrices_[0];
    const HostMatrices& right = matrices_[1];
    const HostMatrices& result = matrices_[2];
    const Span columns = division_.columns.Take(group);
    const Span rows = division_.rows.Take(group);
    const int64_t chunk = group < division_.matrices ? 0 : group / division_.matrices;
    const int64_t matrix = group - (chunk * division_.matrices);
    const int64_t first_step = chunk * division_.chunk_depth;
    const Span steps = {first_step, std::min(division_.chunk_depth, division_.depth - first_step)};
    const int64_t at_once = division_.is_vector() ? steps.count : division_.pass_depth;
    const int64_t strip_rows = std::min(kStripRows, rows.count);
    // The strips can share their memory if one pass completes each.
    const bool keeps_strips = steps.count > at_once;
    const Scratch left_scratch(left.ScratchBytes(strip_rows, at_once));
    const Scratch right_scratch(right.ScratchBytes(columns.count, at_once));
    const Scratch sums(result.ScratchBytes(keeps_strips ? rows.count : strip_rows, columns.count));
    const auto part_of = [&](Span strip) { return Part{group, {Within(rows, strip), columns}}; };
    const auto sums_of = [&](Span strip) {
      const int64_t offset = keeps_strips ? result.ScratchBytes(strip.first, columns.count) : 0;
      return result.Place(dispatch, part_of(strip), static_cast<std::byte*>(sums.get()) + offset);
    };
    loops_.multiply({
        .rows = rows.count,
        .depth = steps.count,
        .pass_depth = division_.pass_depth,
        .left =
            [&](Span strip, Span pass) {
              return left.Read(dispatch, {matrix, {Within(rows, strip), Within(steps, pass)}},
                               left_scratch.get());
            },
        .right =
            [&](Span pass) {
              return right.Read(dispatch, {matrix, {columns, Within(steps, pass)}},
                                right_scratch.get());
            },
        .sums = sums_of,
        .finish =
            [&](Span strip) {
              if (!result.is_plain()) result.Transfer(dispatch, part_of(strip), sums_of(strip));
            },
    });
  }

 private:
  Division division_;
  BlockLoops loops_;
  std::vector<HostMatrices> matrices_;  // the factors and the result
};

// Cuts further until each thread has the same few blocks. Each cut of the rows packs the columns
// once more, whereas one of the columns only reads the rows again.
void CutForThreads(Division& division, double cost, int64_t threads) {
  constexpr double kLeastBlockCost = 3'000;
  constexpr double kCostWorthBalancing = 200'000;
  while (threads > 1) {
    const int64_t blocks = division.blocks();
    const double block_cost = cost / static_cast<double>(blocks);
    if (blocks >= 8 * threads || block_cost < 2 * kLeastBlockCost) return;
    if (blocks % threads == 0 && (blocks >= 4 * threads || block_cost < kCostWorthBalancing))
      return;
    const bool can_cut_columns = division.columns.blocks < division.columns.tiles();
    const bool prefers_rows =
        division.rows.length() > 2 * division.columns.length() || !can_cut_columns;
    Cut& cut = prefers_rows ? division.rows : division.columns;
    if (cut.blocks == cut.tiles()) return;
    ++cut.blocks;
  }
}

int64_t ChunkDepth(const Division& division, bool right_lies_across) {
  // A small result has too few blocks for many threads, so they split the depth instead (split-K).
  constexpr int64_t kWantedElements = int64_t{1} << 18;
  // They also split it for a vector times long rows, which are then read whole.
  const bool has_long_rows =
      division.is_vector() && right_lies_across && division.columns.lines >= 1024;
  const int64_t least_depth = (has_long_rows ? 2 : 16) * kMostPassDepth;
  const int64_t elements = division.matrices * division.rows.lines * division.columns.lines;
  const int64_t for_speed = std::min(kWantedElements / elements, division.depth / least_depth);
  const int64_t for_accuracy = CeilDivide(division.depth, kMostPasses * kMostPassDepth);
  return CeilDivide(division.depth, std::max(for_speed, for_accuracy));
}

void CutForCaches(Division& division, DType dtype, bool has_epilogue) {
  if (division.is_vector()) return;
  Cut& columns = division.columns;
  const int64_t panel_bytes = division.pass_depth * columns.tile * ItemSize(dtype);
  columns.blocks = CeilDivide(columns.tiles(), kPackedBytes / panel_bytes);
  if (!has_epilogue || division.chunk_depth <= division.pass_depth) return;
  const int64_t bytes = division.rows.lines * columns.length() * ItemSize(dtype);
  division.rows.blocks = std::min(CeilDivide(bytes, kSumsBytes), division.rows.tiles());
}

}  // namespace
}  // namespace matmul

LoweredProduct LowerProductForHost(LoopNest nest, const ProductAxes& axes, Graph& graph) {
  using namespace matmul;  // NOLINT(google-build-using-namespace)
  const DType dtype = TermsOfProduct(nest).summed_as;
  const int64_t rows = CountOf(nest, axes.lines[0]);
  const BlockLoops loops = (rows == 1 ? FindVectorLoops : FindBlockLoops)(dtype);
  Division division{.matrices = CountOf(nest, axes.batch),
                    .rows = {rows, loops.tile_rows},
                    .columns = {CountOf(nest, axes.lines[1]), loops.tile_columns},
                    .depth = CountOf(nest, axes.depth)};
  MatrixNest right = FactorOf(nest, axes, 1);
  const std::optional<Access> plain = right.AsPlainAccess(dtype, graph.storages());
  division.chunk_depth = ChunkDepth(division, plain && plain->strides.back() != 1);
  division.pass_depth =
      CeilDivide(division.chunk_depth, CeilDivide(division.chunk_depth, kMostPassDepth));
  const Schedule schedule{.lane_axis = static_cast<size_t>(axes.lines[1].back()),
                          .chunks = division.chunks()};
  std::optional<LoopNest> after = SplitReduction(nest, schedule, graph).after;
  DropDeadTerms(nest);

  Dispatch outline{.constants = {0}};
  std::vector<HostMatrices> matrices;
  const auto add = [&](MatrixNest given, Placement placement) {
    matrices.emplace_back(std::move(given), dtype, placement, graph.storages(), graph.device(),
                          outline);
  };
  add(FactorOf(nest, axes, 0), division.is_vector() ? Placement::kNoGaps : Placement::kAnyStrides);
  add(std::move(right), Placement::kAnyStrides);
  // An interrupt must not leave the sums of some passes in the caller's array.
  const bool hides_sums = division.chunk_depth > division.pass_depth &&
                          graph.storages()[nest.stores[0].access.storage].is_external;
  add(EpilogueOf(nest, axes, division.chunks()),
      hides_sums ? Placement::kScratchWithoutGaps : Placement::kNoGaps);
  const auto results = static_cast<double>(division.matrices * rows * division.columns.lines);
  outline.cost =
      CostOfProduct(division.matrices, rows, division.columns.lines, division.depth, dtype) +
      (matrices[2].cost() * results);
  CutForCaches(division, dtype, !matrices[2].is_plain());
  CutForThreads(division, outline.cost, graph.device().compute_units);
  outline.group_count = division.blocks();
  return {
      HostRoutine(std::make_shared<Gemm>(division, loops, std::move(matrices)), std::move(outline)),
      std::move(after)};
}

}  // namespace sw
