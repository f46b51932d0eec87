// Divides a GEMM among the CPU's threads, as independent blocks of the result. Only the blocks
// depend on the number of threads, and they do not affect the result's bits.

#include <algorithm>
#include <utility>

#include "core/algorithms/product/loops.h"
#include "core/algorithms/product/tiled.h"
#include "core/compiler/codegen/host_routine.h"
#include "core/device/traits.h"

namespace sw::matmul {
namespace {

constexpr int64_t kMostPassDepth = 256;
constexpr int64_t kMostPasses = 128;  // in a chunk, which bounds rounding errors
// The size of a block's packed columns, well within any recent core's L2 cache.
constexpr int64_t kPackedBytes = int64_t{192} << 10;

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
};

struct Work {
  Product product;
  void (*multiply)(const Block&);
  Cut rows;
  Cut columns;
  int64_t pass_depth;
  int right_binding;  // the result's is 0, and the left factor's 1
};

bool IsVector(const Product& product) { return product.left.lines == 1; }

void MultiplyBlock(const Work& work, void* const* bindings, int64_t group) {
  const Product& product = work.product;
  const int64_t item_size = ItemSize(product.dtype);
  // Most bases are 1, and dividing by all of them would take as long as a tiny product.
  const auto take_digit = [&](int64_t base) { return base == 1 ? 0 : TakeDigit(group, base); };
  const int64_t column_block = take_digit(work.columns.blocks);
  const int64_t row_block = take_digit(work.rows.blocks);
  const int64_t matrix = group;
  BatchDims position;
  for (size_t axis = kBatchAxes; axis-- > 0;) position[axis] = take_digit(product.batch[axis]);
  const int64_t step = group * product.chunk_depth;

  const auto lines_of = [&](const Factor& factor, int binding, const Cut& cut, int64_t block) {
    const int64_t line = cut.Start(block);
    int64_t offset = factor.offset + (line * factor.line_stride) + (step * factor.depth_stride);
    for (size_t axis = 0; axis < kBatchAxes; ++axis) {
      offset += position[axis] * factor.batch_strides[axis];
    }
    return Lines{static_cast<const std::byte*>(bindings[binding]) + (offset * item_size),
                 cut.Start(block + 1) - line, factor.line_stride, factor.depth_stride};
  };
  const int64_t row = (matrix * work.rows.lines) + work.rows.Start(row_block);
  const int64_t offset = (row * work.columns.lines) + work.columns.Start(column_block);
  work.multiply({
      .left = lines_of(product.left, 1, work.rows, row_block),
      .right = lines_of(product.right, work.right_binding, work.columns, column_block),
      .depth = std::min(product.chunk_depth, product.depth - step),
      .pass_depth = work.pass_depth,
      .packs_left = std::abs(product.left.depth_stride) * item_size > 64,
      .result = static_cast<std::byte*>(bindings[0]) + (offset * item_size),
      .result_stride = work.columns.lines,
  });
}

// Cuts further until each thread has the same few blocks. Each cut of the rows packs the columns
// once more, whereas one of the columns only reads the rows again.
void CutForThreads(Work& work, int64_t matrices, int64_t threads) {
  constexpr double kLeastBlockCost = 3'000;
  constexpr double kCostWorthBalancing = 200'000;
  const double cost = work.product.cost();
  while (threads > 1) {
    const int64_t blocks = matrices * work.rows.blocks * work.columns.blocks;
    const double block_cost = cost / static_cast<double>(blocks);
    if (blocks >= 8 * threads || block_cost < 2 * kLeastBlockCost) return;
    if (blocks % threads == 0 && (blocks >= 4 * threads || block_cost < kCostWorthBalancing))
      return;
    const bool can_cut_columns = work.columns.blocks < work.columns.tiles();
    const bool prefers_rows = work.rows.length() > 2 * work.columns.length() || !can_cut_columns;
    Cut& cut = prefers_rows ? work.rows : work.columns;
    if (cut.blocks == cut.tiles()) return;
    ++cut.blocks;
  }
}

}  // namespace

int64_t HostChunkDepth(const Product& product) {
  // A small result has too few blocks for many threads, so they split the depth instead (split-K).
  constexpr int64_t kWantedElements = int64_t{1} << 18;
  // They also split it for a vector times long rows, which are then read whole.
  const Factor& right = product.right;
  const bool has_long_rows = IsVector(product) && right.lies_across() && right.lines >= 1024;
  const int64_t least_depth = (has_long_rows ? 2 : 16) * kMostPassDepth;
  const int64_t elements = product.batch_count() * product.left.lines * product.right.lines;
  const int64_t for_speed = std::min(kWantedElements / elements, product.depth / least_depth);
  const int64_t for_accuracy = CeilDivide(product.depth, kMostPasses * kMostPassDepth);
  return CeilDivide(product.depth, std::max(for_speed, for_accuracy));
}

Dispatch MultiplyOnHost(const Product& product, const DeviceTraits& device) {
  const BlockLoops loops = (IsVector(product) ? FindVectorLoops : FindBlockLoops)(product.dtype);
  const int64_t passes = CeilDivide(product.chunk_depth, kMostPassDepth);
  std::vector<Dispatch::Binding> bindings = {{product.result_storage, SW_ACCESS_WRITE},
                                             {product.left.storage, SW_ACCESS_READ}};
  if (product.right.storage != product.left.storage) {
    bindings.push_back({product.right.storage, SW_ACCESS_READ});
  }
  Work work{.product = product,
            .multiply = loops.multiply,
            .rows = {product.left.lines, loops.tile_rows},
            .columns = {product.right.lines, loops.tile_columns},
            .pass_depth = CeilDivide(product.chunk_depth, passes),
            .right_binding = static_cast<int>(bindings.size()) - 1};
  const int64_t panel_bytes = work.pass_depth * loops.tile_columns * ItemSize(product.dtype);
  if (!IsVector(product))
    work.columns.blocks = CeilDivide(work.columns.tiles(), kPackedBytes / panel_bytes);
  const int64_t matrices = product.chunk_count() * product.batch_count();
  CutForThreads(work, matrices, device.compute_units);
  return HostRoutine(MultiplyBlock, work, std::move(bindings),
                     matrices * work.rows.blocks * work.columns.blocks, product.cost());
}

}  // namespace sw::matmul
