// A product's kernel for every GPU target. A workgroup computes one tile of the result for one
// chunk of the depth. The factors' terms are evaluated on their way to local memory, and the
// epilogue's on the sums' way out.

#include <algorithm>

#include "core/compiler/codegen/nest_writer.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/codegen/product/sums.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/ir/vectors.h"
#include "core/compiler/schedule/product_shapes.h"
#include "core/compiler/schedule/split.h"
#include "core/compiler/schedule/vectors.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using ir::Value;
using Point = NestWriter::Point;

struct GenericProduct {
  GenericNest generic;  // The schedule's counts are the extents by which numbers are divided.
  ProductAxes axes;
  struct Numbers {
    Symbol matrices;
    std::array<Symbol, 2> lines;
    std::array<Symbol, 2> tiles;
    Symbol depth;
    Symbol chunk_depth;
    std::array<Symbol, 2> lies_across;  // These are literals with fragments.
  } numbers;
  TileShape tile;
  std::array<int32_t, 3> runs;
  bool fetches_before_barrier;
};

void Describe(ClassKey& key, const GenericProduct& product) {
  const auto& [generic, axes, numbers, tile, runs, fetches_before_barrier] = product;
  Describe(key, generic);
  key.Add(axes.batch.size(), axes.lines[0].size(), axes.lines[1].size());
  key.Add(numbers, tile, runs, fetches_before_barrier);
}

std::vector<Point> RunFrom(const Point& first, size_t axis, int32_t run) {
  std::vector<Point> points(run, first);
  const Value start = first.indices[axis];
  for (int32_t i = 0; i < run; ++i) points[i].indices[axis] = IndexAdd(start, start.Like(i));
  return points;
}

// Fetches the terms that need a point, and computes the rest of the factor from those.
class FactorSource : public tiles::Source {
 public:
  FactorSource(NestWriter& writer, const GenericProduct& product, size_t side, const Point& matrix)
      : writer_(writer),
        nest_(product.generic.nest),
        lines_(product.axes.lines[side]),
        depth_(product.axes.depth),
        matrix_(matrix),
        factor_(TermsOfProduct(nest_).factors[side]),
        run_(product.runs[side]),
        run_axis_((product.numbers.lies_across[side] == 1 ? lines_ : depth_).back()),
        widens_(!product.tile.fragments.exists()),
        is_late_(
            nest_.TermsBehind({&factor_, 1}, [&](int t) { return nest_.terms[t].has_access(); })) {
    for (int t = 0; t < std::ssize(nest_.terms); ++t) {
      if (!is_late_[t]) continue;
      const Term& term = nest_.terms[t];
      if (term.has_access()) held_.push_back(t);
      keeps_zeros_ = keeps_zeros_ && (term.kind == Term::Kind::kCast || term.reads_memory()) &&
                     !IsFloat8(term.dtype);
    }
    is_early_ = nest_.TermsBehind(held_);
  }

  std::vector<Value> Fetch(Value line, Value step, Value exists) override {
    Point first = matrix_;
    writer_.Unravel(line, lines_, first);
    writer_.Unravel(step, depth_, first);
    if (keeps_zeros_) first.exists = exists;
    NestWriter::Values values = writer_.NoValues(run_);
    writer_.Evaluate(RunFrom(first, run_axis_, run_), run_axis_, values,
                     [&](int t) { return is_early_[t] && !IsHeldAsPieces(t); });
    std::vector<Value> fetched;
    for (const int t : held_) {
      const Term& term = nest_.terms[t];
      if (IsHeldAsPieces(t)) {
        const Value guard = term.inputs[0] < 0 ? Value() : values[0][term.inputs[0]];
        std::ranges::copy(writer_.LoadRunAt(term, first, guard), std::back_inserter(fetched));
        continue;
      }
      for (int32_t i = 0; i < CountHeld(t); ++i) fetched.push_back(values[i][t]);
    }
    if (!keeps_zeros_)
      fetched.push_back(exists.exists() ? exists : writer_.builder().Constant(DType::kBool, 1));
    return fetched;
  }

  Value Finish(std::span<const Value> fetched) override {
    if (IsHeldAsPieces(factor_)) return fetched[0];
    NestWriter::Values values = writer_.NoValues(run_);
    for (const int t : held_) {
      const std::span<const Value> own = fetched.first(CountHeld(t));
      const std::vector<Value> run = IsHeldAsPieces(t) ? UnpackRun(own, nest_.terms[t].dtype)
                                                       : std::vector(own.begin(), own.end());
      for (int32_t i = 0; i < run_; ++i) values[i][t] = run[i % run.size()];
      fetched = fetched.subspan(own.size());
    }
    writer_.Evaluate(std::vector(run_, matrix_), run_axis_, values,
                     [&](int t) { return is_late_[t]; });
    std::vector<Value> run(run_);
    for (int32_t i = 0; i < run_; ++i) {
      run[i] = widens_ ? Widen(values[i][factor_], nest_.terms[factor_].dtype) : values[i][factor_];
      if (!keeps_zeros_) run[i] = Select(fetched[0], run[i], run[i].Like(0));
    }
    return run_ == 1 ? run[0] : ir::Pack(run)[0];
  }

 private:
  bool IsHeldAsPieces(int t) const { return run_ > 1 && nest_.terms[t].run > 1 && is_late_[t]; }

  int32_t CountHeld(int t) const {
    if (IsHeldAsPieces(t))
      return static_cast<int32_t>(
          CeilDivide(int64_t{run_} * ItemSize(nest_.terms[t].dtype), ir::kVectorBytes));
    return writer_.VariesAlong(t, uint64_t{1} << run_axis_) ? run_ : 1;
  }

  NestWriter& writer_;
  const LoopNest& nest_;
  const Dims& lines_;
  const Dims& depth_;
  const Point matrix_;
  const int factor_;
  const int32_t run_;
  const size_t run_axis_;
  const bool widens_;
  const std::vector<bool> is_late_;  // by term. The held ones are both late and early
  std::vector<bool> is_early_;
  std::vector<int> held_;
  bool keeps_zeros_ = true;  // whether the factor is 0 if its load is skipped
};

class ProductEmitter {
 public:
  ProductEmitter(const GenericProduct& product, std::span<const Storage> storages)
      : product_(product),
        nest_(product.generic.nest),
        tile_(product.tile),
        terms_(TermsOfProduct(nest_)),
        writer_(product.generic, storages),
        b_(writer_.builder()) {}

  Dispatch Emit() && {
    FindTile();
    FactorSource left_source(writer_, product_, 0, matrix_);
    FactorSource right_source(writer_, product_, 1, matrix_);
    tiles::Feed left = MakeFeed(0, left_source);
    tiles::Feed right = MakeFeed(1, right_source);
    left.Start(lines_[0], steps_);
    right.Start(lines_[1], steps_);
    const std::unique_ptr<tiles::Sums> sums = tiles::MakeSums(b_, tile_, terms_.summed_as);
    sums->Add(left, right, {product_.fetches_before_barrier});
    const int32_t run = product_.runs[2];
    const DType entry = run > 1 ? ir::kWords4 : terms_.summed_as;
    const int strips =
        tile_.fragments.exists() ? b_.AddLocalArray(entry, tile_.strips_size(run)) : -1;
    sums->Visit(strips, run, std::bind_front(&ProductEmitter::RunEpilogue, this));
    return std::move(writer_).Finish();
  }

 private:
  // Tiles are taken column by column in bands of rows, so that those in flight share their factors.
  void FindTile() {
    const Value band_rows = writer_.Index(8);
    const GenericProduct::Numbers& numbers = product_.numbers;
    const Value down = writer_.Size(numbers.tiles[0]);
    const Value across = writer_.Size(numbers.tiles[1]);
    Value group = writer_.GroupNumber();
    Value band = TakeDigit(group, down * across);
    Value column = TakeDigit(band, across * band_rows);
    const Value top = band * band_rows;
    const Value row = top + TakeDigit(column, Min(down - top, band_rows));
    for (const size_t side : {0, 1}) {
      const Value first = (side == 0 ? row : column) * writer_.Index(tile_.lines[side]);
      lines_[side] = {first, writer_.Size(numbers.lines[side]) - first};
    }
    matrix_.indices.assign(nest_.extents.size() + 1, writer_.Index(0));
    writer_.Unravel(TakeDigit(group, writer_.Size(numbers.matrices)), product_.axes.batch, matrix_);
    matrix_.indices.back() = group;
    const Value chunk_depth = writer_.Size(numbers.chunk_depth);
    const Value first_step = group * chunk_depth;
    steps_ = {first_step, Min(chunk_depth, writer_.Size(numbers.depth) - first_step)};
  }

  tiles::Feed MakeFeed(size_t side, tiles::Source& source) {
    const Symbol lies_across = product_.numbers.lies_across[side];
    const SlabShape shape = tile_.SlabOf(side, lies_across == 1, product_.runs[side]);
    const int array = b_.AddLocalArray(tiles::EntryType(tile_, terms_.summed_as, shape.run),
                                       tile_.buffers() * shape.size());
    return {tile_,
            {shape, array},
            source,
            writer_.Number(lies_across, DType::kInt32) != tiles::Small(b_, 0)};
  }

  Point PointAt(Value row, Value column) {
    Point point = matrix_;
    std::array<Value, 2> is_inside;
    for (const size_t side : {0, 1}) {
      const Value line = Convert(side == 0 ? row : column, lines_[side].first.type());
      writer_.Unravel(IndexAdd(lines_[side].first, line), product_.axes.lines[side], point);
      is_inside[side] = line < lines_[side].count;
    }
    point.exists = is_inside[0] & is_inside[1];
    return point;
  }

  // All loads come before the stores, which might otherwise keep them waiting.
  void RunEpilogue(Value row, std::span<const Value> columns, std::span<const Value> sums) {
    std::vector<int> stored;
    stored.reserve(nest_.stores.size());
    for (const Store& store : nest_.stores) stored.push_back(store.term);
    const std::vector<bool> is_needed =
        nest_.TermsBehind(stored, [&](int t) { return t == terms_.sum; });
    const size_t axis = product_.axes.lines[1].back();
    const int32_t run = product_.runs[2];
    std::vector<std::pair<std::vector<Point>, NestWriter::Values>> runs;
    for (size_t first = 0; first < sums.size(); first += run) {
      auto& [points, values] = runs.emplace_back(RunFrom(PointAt(row, columns[first]), axis, run),
                                                 writer_.NoValues(run));
      for (int32_t i = 0; i < run; ++i)
        values[i][terms_.sum] = Cast(sums[first + i], nest_.terms[terms_.sum].dtype);
      writer_.Evaluate(points, axis, values, [&](int t) { return is_needed[t]; });
    }
    for (const auto& [points, values] : runs) writer_.StoreAll(points, values);
  }

  const GenericProduct& product_;
  const LoopNest& nest_;
  const TileShape& tile_;
  const ProductTerms terms_;
  NestWriter writer_;
  ir::Builder& b_;
  Point matrix_;  // with the indices of the batch, and last that of the chunk
  std::array<tiles::Stretch, 2> lines_;  // from the tile's first to the matrix's last
  tiles::Stretch steps_;
};

Dispatch EmitProduct(const GenericProduct& product, std::span<const Storage> storages) {
  return ProductEmitter(product, storages).Emit();
}

// Whether vectors would speed up the epilogue of a tile of scalars enough to repay a further
// kernel. They do where it waits for loads, unless the product is small or spends its time in a
// deep loop, which has no registers to spare.
bool WantsVectorEpilogue(const LoopNest& nest, const GpuTiling& tiling, const Schedule& schedule) {
  constexpr int64_t kFewestResults = int64_t{1} << 18;
  constexpr int64_t kMostDepth = 256;
  const bool holds_runs = tiling.tile.own_lines(1) >= kSumRun &&
                          kSumRun * ItemSize(TermsOfProduct(nest).summed_as) == ir::kVectorBytes;
  if (!holds_runs || schedule.teams < kFewestResults || tiling.chunk_depth > kMostDepth) {
    return false;
  }
  const std::vector<bool> is_reduced = nest.ReducedTerms();
  for (size_t t = 0; t < nest.terms.size(); ++t) {
    if (!is_reduced[t] && nest.terms[t].reads_memory()) return true;
  }
  return false;
}

// Returns `run`, or 1 if the stores cannot take vectors.
int32_t TryVectorEpilogue(LoopNest& nest, size_t axis, int32_t run,
                          std::span<const Storage> storages) {
  if (nest.extents[axis] % run != 0 || !TryVectorStores(nest, axis, run, storages)) return 1;
  std::vector<bool> is_in_epilogue = nest.ReducedTerms();
  is_in_epilogue.flip();
  TryVectorLoads(nest, is_in_epilogue, axis, run, storages);
  return run;
}

Dims Divisors(const LoopNest& nest, const ProductAxes& axes) {
  Dims divisors = nest.extents;
  for (const Dims* role : {&axes.batch, axes.lines.data(), &axes.lines[1], &axes.depth})
    divisors[role->front()] = 0;
  return divisors;
}

}  // namespace

LoweredProduct LowerProductForGpu(LoopNest nest, const ProductAxes& axes, Graph& graph) {
  const DeviceTraits& device = graph.device();
  GpuTiling tiling = ChooseGpuTiling(nest, axes, graph);
  const TileShape& tile = tiling.tile;
  const int64_t matrices = CountOf(nest, axes.batch);
  const int64_t depth = CountOf(nest, axes.depth);
  const std::array lines = {CountOf(nest, axes.lines[0]), CountOf(nest, axes.lines[1])};
  Schedule schedule{.lane_axis = static_cast<size_t>(axes.lines[1].back()),
                    .group_size = static_cast<uint32_t>(tile.group_size()),
                    .counts = Divisors(nest, axes),
                    .steps = depth + tiling.chunk_depth,
                    .chunks = CeilDivide(depth, tiling.chunk_depth),
                    .teams = matrices * lines[0] * lines[1],
                    .multiplies_to_divide = device.int64};
  LoweredProduct lowered{.after = SplitReduction(nest, schedule, graph).after};
  DropDeadTerms(nest);
  schedule.index_type = IndexTypeOf(nest, schedule, graph.storages());
  if (tile.fragments.exists() || WantsVectorEpilogue(nest, tiling, schedule)) {
    const int32_t run = tile.fragments.exists() ? kHalfRun : kSumRun;
    tiling.runs[2] = TryVectorEpilogue(nest, schedule.lane_axis, run, graph.storages());
  }
  const double cost =
      CostOfProduct(matrices, lines[0], lines[1], depth, TermsOfProduct(nest).summed_as);
  int64_t groups = matrices * schedule.chunks;

  KernelArguments arguments(graph.storages());
  GenericProduct product{
      .generic = Generalize(std::move(nest), std::move(schedule), arguments),
      .axes = axes,
      .numbers = {.matrices = arguments.Add(matrices),
                  .depth = arguments.Add(depth),
                  .chunk_depth = arguments.Add(tiling.chunk_depth)},
      .tile = tile,
      .runs = tiling.runs,
      .fetches_before_barrier = device.format == SW_FORMAT_OPENCL_C && tile.own_lines(0) < 8};
  for (const size_t side : {0, 1}) {
    const int64_t tiles = CeilDivide(lines[side], tile.lines[side]);
    const int64_t lies_across = tiling.lies_across[side] ? 1 : 0;
    groups *= tiles;
    product.numbers.lines[side] = arguments.Add(lines[side]);
    product.numbers.tiles[side] = arguments.Add(tiles);
    product.numbers.lies_across[side] =
        tile.fragments.exists() ? lies_across : arguments.Add(lies_across);
  }
  lowered.dispatch = GenericDispatch(device, product, EmitProduct, arguments);
  lowered.dispatch.group_count = groups;
  lowered.dispatch.cost = tile.fragments.exists() ? cost / 2 : cost;
  return lowered;
}

}  // namespace sw
