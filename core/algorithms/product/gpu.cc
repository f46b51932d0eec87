// A tiled GEMM in the IR, for every GPU target.
//
// A workgroup computes a square tile of the result, and each work-item a smaller square in its
// registers. The factors are staged in local memory in slabs, each a few steps of the depth. The
// slabs are double-buffered, so that the next is fetched while this one is multiplied.

#include <algorithm>
#include <limits>
#include <utility>

#include "core/algorithms/product/tiled.h"
#include "core/compiler/codegen/generic_kernel.h"
#include "core/device/traits.h"

namespace sw::matmul {
namespace {

using ir::Value;

struct Tiling {
  int64_t side;       // of a workgroup's tile
  int64_t item_side;  // of a work-item's
  int64_t slab_depth;
  int widest_bits;
  double relative_cost;  // of each element of a tile

  int64_t items_across() const { return side / item_side; }
  int64_t group_size() const { return items_across() * items_across(); }
  // A work-item's lines come in runs, which compilers load from local memory as one vector.
  int64_t run() const { return std::min<int64_t>(item_side, 4); }
  // The padding spreads the steps of one line over the banks of local memory.
  int64_t pitch() const { return side + 4; }
  int64_t slab_size() const { return slab_depth * pitch(); }

  bool Fits(const DeviceTraits& device, DType dtype) const {
    return Bits(dtype) <= widest_bits && group_size() <= device.workgroup_budget &&
           4 * slab_size() * ItemSize(dtype) <= device.max_local_memory_bytes;
  }
  int64_t TileCount(const Product& product) const {
    return product.batch_count() * CeilDivide(product.left.lines, side) *
           CeilDivide(product.right.lines, side);
  }
};

constexpr auto kTilings = std::to_array<Tiling>({
    {16, 2, 8, 64, 4.0},
    {64, 4, 8, 64, 1.6},
    {128, 8, 8, 32, 1.0},
});

// This many work-items keep a large GPU busy. Split-K supplies them, in chunks of at least
// kLeastChunkDepth.
constexpr int64_t kWantedItems = int64_t{1} << 16;
constexpr int64_t kLeastChunkDepth = 256;

int64_t ChunksForSpeed(const Product& product, const Tiling& tiling) {
  const int64_t wanted = kWantedItems / tiling.group_size() / tiling.TileCount(product);
  return std::max<int64_t>(std::min(wanted, product.depth / kLeastChunkDepth), 1);
}

// Larger tiles are faster, unless they are mostly padding or too few.
const Tiling& ChooseTiling(const Product& product, const DeviceTraits& device) {
  const auto cost = [&](const Tiling& tiling) {
    if (!tiling.Fits(device, product.dtype)) return std::numeric_limits<double>::infinity();
    const auto chunks = static_cast<double>(ChunksForSpeed(product, tiling));
    const auto items =
        static_cast<double>(tiling.TileCount(product)) * static_cast<double>(tiling.group_size());
    return std::max(items, 0.5 * kWantedItems / chunks) * tiling.relative_cost *
           static_cast<double>(tiling.item_side * tiling.item_side);
  };
  return *std::ranges::min_element(kTilings, {}, cost);
}

DType IndexType(const Product& product, std::span<const Storage> storages) {
  int64_t largest = std::max(product.depth + product.chunk_depth, product.batch_count());
  for (const int storage : {product.left.storage, product.right.storage, product.result_storage}) {
    largest = std::max(largest, IndexCount(storages[storage], product.dtype));
  }
  return IndexTypeFor(largest);
}

// Where the main loop fetches the next slab. NVIDIA's OpenCL compiler may sink loads that follow
// the barrier to the end of a small tile's loop, where nothing hides their latency.
enum class PrefetchPlace : uint64_t { kBeforeBarrier, kAfterBarrier };

PrefetchPlace PrefetchPlaceFor(const Tiling& tiling, const DeviceTraits& device) {
  const bool may_sink = device.format == SW_FORMAT_OPENCL_C && &tiling != &kTilings.back();
  return may_sink ? PrefetchPlace::kBeforeBarrier : PrefetchPlace::kAfterBarrier;
}

// The description of a generic kernel, so one serves every size and layout of a tiling and dtype.
struct GenericFactor {
  int64_t storage;
  Symbol offset;
  Symbol lines;
  Symbol tiles;
  Symbol line_stride;
  Symbol depth_stride;
  Symbol lies_across;
  std::array<Symbol, kBatchAxes> batch_strides;
};

struct GenericProduct {
  const Tiling* tiling;
  GenericFactor left;
  GenericFactor right;
  std::array<Symbol, kBatchAxes> batch;
  Symbol depth;
  Symbol chunk_depth;
  int64_t result_storage;
  PrefetchPlace prefetch_place;
  DType dtype;
  DType index_type;
};

std::array<Symbol, kBatchAxes> Generalize(const BatchDims& dims, KernelArguments& arguments) {
  std::array<Symbol, kBatchAxes> symbols;
  std::ranges::transform(dims, symbols.begin(), [&](int64_t dim) { return arguments.Add(dim); });
  return symbols;
}

GenericFactor Generalize(const Factor& factor, const Tiling& tiling, KernelArguments& arguments) {
  return {.storage = arguments.Bind(factor.storage),
          .offset = arguments.Add(factor.offset),
          .lines = arguments.Add(factor.lines),
          .tiles = arguments.Add(CeilDivide(factor.lines, tiling.side)),
          .line_stride = arguments.Add(factor.line_stride),
          .depth_stride = arguments.Add(factor.depth_stride),
          .lies_across = arguments.Add(factor.lies_across()),
          .batch_strides = Generalize(factor.batch_strides, arguments)};
}

// A constant for indexes into local memory, which are int32.
Value Small(ir::Builder& builder, int64_t number) {
  return builder.Constant(DType::kInt32, number);
}

// Moves one factor from global memory, through registers and local memory, to the work-items that
// multiply it.
class Feed {
 public:
  struct Start {
    std::array<Value, kBatchAxes> position;
    Value step;
    Value depth;  // from there on
    Value line;
    Value line_count;
  };

  Feed(GenericWriter& writer, const Tiling& tiling, const GenericFactor& factor, DType dtype,
       const Start& start)
      : writer_(writer),
        builder_(writer.builder()),
        tiling_(tiling),
        array_(static_cast<int>(factor.storage), dtype),
        local_(builder_.AddLocalArray(dtype, static_cast<uint32_t>(2 * tiling.slab_size()))),
        depth_stride_(writer.Size(factor.depth_stride)) {
    Value first = writer.Size(factor.offset) + (start.step * depth_stride_);
    for (size_t axis = 0; axis < kBatchAxes; ++axis) {
      first = first + (start.position[axis] * writer.Size(factor.batch_strides[axis]));
    }
    const Value line_stride = writer.Size(factor.line_stride);
    // The workgroup loads a slab in bands of lines. Within a band, neighbouring work-items load
    // neighbouring elements, so that the loads coalesce. Only that choice depends on the layout.
    const int64_t band = tiling.group_size() / tiling.slab_depth;
    const Value item = builder_.LocalId(DType::kInt32);
    const Value lies_across =
        writer.Number(factor.lies_across, DType::kInt32) != Small(builder_, 0);
    const Value steps = Small(builder_, tiling.slab_depth);
    const Value first_line = Select(lies_across, item % Small(builder_, band), item / steps);
    const Value step = Select(lies_across, item / Small(builder_, band), item % steps);
    const Value first_place = IndexAdd(IndexMul(step, Small(builder_, tiling.pitch())), first_line);
    for (int64_t i = 0; i < tiling.side; i += band) {
      const Value line = IndexAdd(first_line, Small(builder_, i));
      // Lines and steps past the end repeat the last, so that loads need no condition.
      const Value real_line =
          Min(start.line + Convert(line, first.type()), start.line_count - writer.Index(1));
      const Value wide_step = Convert(step, first.type());
      const Value real_step = Min(wide_step, start.depth - writer.Index(1));
      elements_.push_back({.step = wide_step,
                           .index = first + (real_line * line_stride) + (real_step * depth_stride_),
                           .place = IndexAdd(first_place, Small(builder_, i)),
                           .held = builder_.Variable(builder_.Constant(dtype, 0))});
    }
  }

  // Loads the slab that starts at `step` into registers. Steps from `end` on, if given, are zeros.
  void Fetch(Value step, Value end = {}) {
    for (const Element& element : elements_) {
      const Value exists = end.exists() ? step + element.step < end : Value();
      const Value index = element.index + (step * depth_stride_);
      builder_.Set(element.held, writer_.Load(array_, index, exists));
    }
  }

  // Stores the fetched slab to local memory. `slab` is the start of one of the two buffers.
  void Share(Value slab) {
    for (const Element& element : elements_) {
      builder_.LocalStore(local_, IndexAdd(slab, element.place), builder_.Get(element.held));
    }
  }

  Value Read(Value slab, Value first_line, int64_t step, int64_t line) {
    const Value distance = Small(builder_, (step * tiling_.pitch()) + line);
    return builder_.LocalLoad(local_, IndexAdd(IndexAdd(slab, first_line), distance));
  }

 private:
  // An element that this work-item loads from each slab.
  struct Element {
    Value step;
    Value index;  // for the chunk's first slab
    Value place;  // within a slab
    Value held;
  };

  GenericWriter& writer_;
  ir::Builder& builder_;
  const Tiling& tiling_;
  GenericWriter::Array array_;
  int local_;
  Value depth_stride_;
  std::vector<Element> elements_;
};

// The accumulators for a work-item's part of the tile.
class Sums {
 public:
  Sums(ir::Builder& builder, const Tiling& tiling, DType dtype)
      : builder_(builder), tiling_(tiling) {
    // Pairs of neighbours share their columns, and pairs of pairs their rows. NVIDIA's local memory
    // serves such vector loads at twice the rate.
    Value item = builder.LocalId(DType::kInt32);
    const Value two = Small(builder, 2);
    const Value odd = TakeDigit(item, two);
    const Value column = TakeDigit(item, Small(builder, tiling.items_across()));
    first_row_ = IndexMul(IndexAdd(IndexMul(item, two), odd), Small(builder, tiling.run()));
    first_column_ = IndexMul(column, Small(builder, tiling.run()));
    sums_.resize(tiling.item_side * tiling.item_side);
    for (Value& sum : sums_) sum = builder.Variable(builder.Constant(dtype, 0));
  }

  void AddSlab(Feed& left, Feed& right, Value slab) {
    const int64_t side = tiling_.item_side;
    std::vector<Value> sums(sums_.size());
    std::ranges::transform(sums_, sums.begin(), [&](Value sum) { return builder_.Get(sum); });
    std::vector<Value> a(side);
    std::vector<Value> b(side);
    for (int64_t step = 0; step < tiling_.slab_depth; ++step) {
      for (int64_t i = 0; i < side; ++i) a[i] = left.Read(slab, first_row_, step, Line(i));
      for (int64_t j = 0; j < side; ++j) b[j] = right.Read(slab, first_column_, step, Line(j));
      // In a zigzag, each product shares a factor with the one before, which spares a register
      // read.
      for (int64_t j = 0; j < side; ++j) {
        for (int64_t turn = 0; turn < side; ++turn) {
          const int64_t i = j % 2 == 0 ? turn : side - 1 - turn;
          Value& sum = sums[(i * side) + j];
          sum = IsFloat(sum.type()) ? Fma(a[i], b[j], sum) : (a[i] * b[j]) + sum;
        }
      }
    }
    for (size_t i = 0; i < sums.size(); ++i) builder_.Set(sums_[i], sums[i]);
  }

  void Store(GenericWriter& writer, GenericWriter::Array result, Value matrix,
             const Feed::Start& rows, const Feed::Start& columns) {
    const Value first_row = rows.line + Convert(first_row_, matrix.type());
    const Value first_column = columns.line + Convert(first_column_, matrix.type());
    for (int64_t i = 0; i < tiling_.item_side; ++i) {
      const Value row = first_row + writer.Index(Line(i));
      const Value row_start = ((matrix * rows.line_count) + row) * columns.line_count;
      for (int64_t j = 0; j < tiling_.item_side; ++j) {
        const Value column = first_column + writer.Index(Line(j));
        writer.Store(result, row_start + column, builder_.Get(sums_[(i * tiling_.item_side) + j]),
                     (row < rows.line_count) & (column < columns.line_count));
      }
    }
  }

 private:
  // How far a row or column lies from the work-item's first.
  int64_t Line(int64_t i) const {
    const int64_t run = tiling_.run();
    return (i / run * run * tiling_.items_across()) + (i % run);
  }

  ir::Builder& builder_;
  const Tiling& tiling_;
  Value first_row_;
  Value first_column_;
  std::vector<Value> sums_;
};

// The main loop. The last slab, which alone may be partial, goes first, so that the loop needs no
// bounds checks. The last iteration fetches a slab in vain, which costs less than a branch in each.
void SumChunk(ir::Builder& builder, const GenericProduct& product, Value depth, Feed& left,
              Feed& right, Sums& sums) {
  const Tiling& tiling = *product.tiling;
  const Value slab_depth = Convert(Small(builder, tiling.slab_depth), depth.type());
  const Value last = (depth - depth.Like(1)) / slab_depth;
  for (Feed* feed : {&left, &right}) feed->Fetch(last * slab_depth, depth);
  const Value last_whole = Max(last - last.Like(1), last.Like(0));
  const Value counter = builder.Variable(depth.Like(0));
  builder.While([&] { return builder.Get(counter) <= last; },
                [&] {
                  const Value turn = builder.Get(counter);
                  const Value parity = Convert(turn, DType::kInt32) & Small(builder, 1);
                  const Value slab = IndexMul(parity, Small(builder, tiling.slab_size()));
                  // A work-item that is still in the previous iteration reads the other buffer.
                  for (Feed* feed : {&left, &right}) feed->Share(slab);
                  if (product.prefetch_place == PrefetchPlace::kAfterBarrier) builder.Barrier();
                  const Value next = Min(turn, last_whole) * slab_depth;
                  for (Feed* feed : {&left, &right}) feed->Fetch(next);
                  if (product.prefetch_place == PrefetchPlace::kBeforeBarrier) builder.Barrier();
                  sums.AddSlab(left, right, slab);
                  builder.Set(counter, turn + turn.Like(1));
                });
}

Dispatch EmitProduct(const GenericProduct& product, std::span<const Storage> storages) {
  const Tiling& tiling = *product.tiling;
  GenericWriter writer(storages, static_cast<uint32_t>(tiling.group_size()), product.index_type);
  Value group = writer.GroupNumber();
  Feed::Start rows;
  Feed::Start columns;
  for (const auto& [start, factor] :
       {std::pair(&columns, &product.right), std::pair(&rows, &product.left)}) {
    const Value tile = TakeDigit(group, writer.Size(factor->tiles));
    start->line = tile * writer.Index(tiling.side);
    start->line_count = writer.Size(factor->lines);
  }
  const Value matrix = group;
  for (size_t axis = kBatchAxes; axis-- > 0;) {
    rows.position[axis] = TakeDigit(group, writer.Size(product.batch[axis]));
  }
  const Value chunk_depth = writer.Size(product.chunk_depth);
  columns.position = rows.position;
  columns.step = rows.step = group * chunk_depth;
  columns.depth = rows.depth = Min(chunk_depth, writer.Size(product.depth) - rows.step);

  Feed left(writer, tiling, product.left, product.dtype, rows);
  Feed right(writer, tiling, product.right, product.dtype, columns);
  Sums sums(writer.builder(), tiling, product.dtype);
  SumChunk(writer.builder(), product, rows.depth, left, right, sums);
  sums.Store(writer, {static_cast<int>(product.result_storage), product.dtype}, matrix, rows,
             columns);
  return std::move(writer).Finish();
}

}  // namespace

bool GpuHasRoomForTiles(const DeviceTraits& device) {
  return kTilings.front().Fits(device, DType::kFloat64);
}

int64_t GpuChunkDepth(const Product& product, const DeviceTraits& device) {
  const Tiling& tiling = ChooseTiling(product, device);
  const int64_t longest = LongestGpuChunk(product.left.lines, product.right.lines);
  const int64_t chunks =
      std::max(ChunksForSpeed(product, tiling), CeilDivide(product.depth, longest));
  return CeilDivide(CeilDivide(product.depth, chunks), tiling.slab_depth) * tiling.slab_depth;
}

Dispatch MultiplyOnGpu(const Product& product, const DeviceTraits& device,
                       std::span<const Storage> storages) {
  const Tiling& tiling = ChooseTiling(product, device);
  KernelArguments arguments(storages);
  const GenericProduct generic{.tiling = &tiling,
                               .left = Generalize(product.left, tiling, arguments),
                               .right = Generalize(product.right, tiling, arguments),
                               .batch = Generalize(product.batch, arguments),
                               .depth = arguments.Add(product.depth),
                               .chunk_depth = arguments.Add(product.chunk_depth),
                               .result_storage = arguments.Bind(product.result_storage),
                               .prefetch_place = PrefetchPlaceFor(tiling, device),
                               .dtype = product.dtype,
                               .index_type = IndexType(product, storages)};
  Dispatch dispatch = GenericDispatch(device, generic, EmitProduct, arguments);
  dispatch.group_count = product.chunk_count() * tiling.TileCount(product);
  dispatch.cost = product.cost();
  return dispatch;
}

}  // namespace sw::matmul
