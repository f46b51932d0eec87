// GEMM on a GPU's matrix units (compiler/targets/spirv/matrix_product.h). The kernel takes only
// whole tiles and vectors, so other factors are copied into padded temporaries. That costs little
// beside the product.

#include <algorithm>
#include <cstring>
#include <limits>

#include "absl/strings/match.h"
#include "core/algorithms/product/stacks.h"
#include "core/algorithms/product/tiled.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/targets/spirv/matrix_product.h"
#include "core/device/traits.h"

namespace sw::matmul {
namespace {

using spirv::kMatrixVectorLength;
using spirv::MatrixProduct;
using Stacks = std::array<Tensor, 2>;

// M, N and K, in order of preference.
constexpr std::array<std::array<uint32_t, 3>, 4> kMatrixShapes = {
    {{16, 16, 16}, {8, 16, 16}, {8, 8, 16}, {8, 8, 8}}};
// Beyond this factor, padding takes more time or memory than the units save.
constexpr double kMostPadding = 4;
// This many workgroups keep a large GPU busy. Split-K supplies them, with a least depth per chunk.
constexpr int64_t kWantedGroups = 256;
constexpr int64_t kLeastChunkDepth = 512;
// The kernel counts vectors of the factors, and rows of the result, in 32 bits.
constexpr int64_t kLargestCount = std::numeric_limits<int32_t>::max();

int64_t LinesOf(const Tensor& x) { return x.shape()[x.layout.rank() - 2]; }
int64_t RoundUp(int64_t count, int64_t unit) { return CeilDivide(count, unit) * unit; }

// Multiplies in floating point, so that the result cannot overflow.
double RealProduct(std::initializer_list<int64_t> factors) {
  double product = 1;
  for (const int64_t factor : factors) product *= static_cast<double>(factor);
  return product;
}

bool LiesAcross(const Tensor& x) {
  return std::abs(x.layout.strides[x.layout.rank() - 2]) < std::abs(x.layout.strides.back());
}

std::optional<MatrixProduct> ChooseKernel(const DeviceTraits& device, const Stacks& stacks) {
  if (device.format != SW_FORMAT_SPIRV_VULKAN || device.subgroup_size == 0 || !device.int16 ||
      !device.int64) {
    return std::nullopt;
  }
  const std::string offered = absl::StrCat(" ", device.matrix_tiles, " ");
  const DType dtype = stacks[0].dtype;
  // So many matrices along each side of a subgroup's block. Sums of four by four take about half a
  // GPU's registers, and would take a software device many seconds to compile.
  const uint32_t block = device.type == "cpu" ? 2 : 4;
  for (const auto [m, n, k] : kMatrixShapes) {
    const std::string tile = absl::StrCat(" ", Name(dtype), ":float32:", m, "x", n, "x", k, " ");
    if (!absl::StrContains(offered, tile)) continue;
    for (uint32_t steps = block; steps > 0; steps /= 2) {
      const MatrixProduct kernel{.dtype = dtype,
                                 .sides = {{{2 * block * m, 2, m, LiesAcross(stacks[0])},
                                            {2 * block * n, 2, n, LiesAcross(stacks[1])}}},
                                 .matrix_depth = k,
                                 .slab_depth = steps * k,
                                 .subgroup_size = static_cast<uint32_t>(device.subgroup_size)};
      if (kernel.DividesEvenly() && kernel.group_size() <= device.workgroup_budget &&
          kernel.local_bytes() <= device.max_local_memory_bytes) {
        return kernel;
      }
    }
  }
  return std::nullopt;
}

// Whether the kernel can read the factor in place, without a padded copy.
bool IsWhole(const Graph& graph, const Tensor& x, int64_t lines, int64_t depth) {
  const Storage& storage = graph.storages()[x.storage];
  const size_t inner = x.layout.rank() - (LiesAcross(x) ? 2 : 1);
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    const int64_t stride = x.layout.strides[axis];
    if (axis == inner ? stride != 1 : stride < 0 || stride % kMatrixVectorLength != 0) return false;
  }
  return LinesOf(x) == lines && x.shape().back() == depth && storage.is_aligned &&
         x.layout.offset % kMatrixVectorLength == 0 &&
         storage.bytes / ItemSize(x.dtype) / kMatrixVectorLength <= kLargestCount;
}

// Spare lines are left as they are, since they reach only spare parts of the result. The copy keeps
// the order of the last two axes in memory, and repeats where the stack does.
Tensor Padded(Graph& graph, const Tensor& stack, int64_t lines, int64_t depth) {
  if (IsWhole(graph, stack, lines, depth)) return stack;
  const Tensor x = DistinctMatrices(stack);
  const auto last = static_cast<int>(x.layout.rank()) - 1;
  const Layout layout = [&] {
    const DimSpan batch = BatchOf(x);
    if (!LiesAcross(x)) return Layout::RowMajor(Stacked(batch, lines, depth));
    return MoveAxis(Layout::RowMajor(Stacked(batch, depth, lines)), last, last - 1);
  }();
  const Tensor padded = graph.Temporary(x.dtype, layout);
  const Tensor used = Sliced(padded, last - 1, 0, LinesOf(x));
  graph.Assign(Sliced(used, last, 0, x.shape().back()), x);
  if (depth > x.shape().back()) {
    graph.Assign(Sliced(used, last, x.shape().back(), depth),
                 Compute(graph, x.dtype, x.dtype, {Scalar(0.0)}, nullptr));
  }
  return WithBatch(padded, BatchOf(stack));
}

spirv::MatrixProductConstants::Side ConstantsOf(const Tensor& x, const MatrixProduct::Side& side) {
  const auto stride = [&](size_t axis) {
    return static_cast<uint32_t>(x.layout.strides[axis] / kMatrixVectorLength);
  };
  const size_t rows = x.layout.rank() - 2;
  spirv::MatrixProductConstants::Side constants{
      .tiles = static_cast<uint32_t>(LinesOf(x) / side.lines),
      .offset = static_cast<uint32_t>(x.layout.offset / kMatrixVectorLength),
      .stride = stride(side.lies_across ? rows + 1 : rows)};
  for (size_t axis = 0; axis < rows; ++axis) constants.batch_strides[axis] = stride(axis);
  return constants;
}

Dispatch MakeDispatch(const MatrixProduct& kernel, const Stacks& padded, int64_t chunk_slabs,
                      const Tensor& sums) {
  const int64_t depth = padded[0].shape().back();
  spirv::MatrixProductConstants constants{
      .slabs = static_cast<uint32_t>(depth / kernel.slab_depth),
      .chunk_slabs = static_cast<uint32_t>(chunk_slabs),
      .batch = {1, 1, 1},
      .sides = {ConstantsOf(padded[0], kernel.sides[0]), ConstantsOf(padded[1], kernel.sides[1])}};
  std::ranges::copy(BatchOf(padded[0]), constants.batch.begin());
  static_assert(sizeof constants % sizeof(uint64_t) == 0);

  constexpr double kCostOfTerm = 0.01;
  const int64_t elements = sums.layout.count();
  Dispatch dispatch{
      .bindings = {{padded[0].storage, SW_ACCESS_READ},
                   {padded[1].storage, SW_ACCESS_READ},
                   {sums.storage, SW_ACCESS_WRITE}},
      .constants = std::vector<uint64_t>(sizeof constants / sizeof(uint64_t)),
      .index_type = DType::kInt32,
      .group_count = elements / kernel.sides[0].lines / kernel.sides[1].lines,
      .cost = kCostOfTerm * static_cast<double>(elements * chunk_slabs * kernel.slab_depth)};
  std::memcpy(dispatch.constants.data(), &constants, sizeof constants);
  dispatch.load = [kernel](Device& device) {
    const ir::Kernel outline{.workgroup_size = {kernel.group_size(), 1, 1},
                             .constant_bytes = sizeof constants,
                             .bindings = std::vector<ir::Binding>(3)};
    return CompileWritten(device, outline, spirv::WriteMatrixProduct(kernel), "matmul");
  };
  return dispatch;
}

}  // namespace

std::optional<Tensor> MultiplyOnMatrixUnits(Graph& graph, const Tensor& left, const Tensor& right) {
  std::optional<MatrixProduct> kernel = ChooseKernel(graph.device(), {left, right});
  if (!kernel) return std::nullopt;
  const int64_t rows = RoundUp(LinesOf(left), kernel->sides[0].lines);
  const int64_t columns = RoundUp(LinesOf(right), kernel->sides[1].lines);
  const int64_t depth = RoundUp(left.shape().back(), kernel->slab_depth);
  const double terms = RealProduct({LinesOf(left), LinesOf(right), left.shape().back()});
  const double largest = RealProduct({ElementCount(BatchOf(left)), std::max(rows, columns),
                                      std::max(depth, std::min(rows, columns))});
  if (RealProduct({rows, columns, depth}) > kMostPadding * terms ||
      largest / kMatrixVectorLength > kLargestCount) {
    return std::nullopt;
  }

  const int64_t tiles = ElementCount(BatchOf(left)) * (rows / kernel->sides[0].lines) *
                        (columns / kernel->sides[1].lines);
  const int64_t wanted = std::max(std::min(kWantedGroups / tiles, depth / kLeastChunkDepth),
                                  CeilDivide(depth, LongestGpuChunk(rows, columns)));
  const int64_t slabs = depth / kernel->slab_depth;
  const int64_t chunk_slabs = CeilDivide(slabs, wanted);
  Dims shape = Stacked(BatchOf(left), rows, columns);
  shape.insert(shape.begin(), CeilDivide(slabs, chunk_slabs));

  const Stacks padded = {Padded(graph, left, rows, depth), Padded(graph, right, columns, depth)};
  kernel->rounds = shape[0] == 1;
  const Tensor sums =
      graph.Temporary(kernel->rounds ? left.dtype : DType::kFloat32, Layout::RowMajor(shape));
  graph.Add(Routine{{padded[0], padded[1]}, {sums}, [=](std::span<const Storage>) {
                      return MakeDispatch(*kernel, padded, chunk_slabs, sums);
                    }});
  const auto last = static_cast<int>(shape.size()) - 1;
  const Tensor used = Sliced(Sliced(sums, last - 1, 0, LinesOf(left)), last, 0, LinesOf(right));
  if (!kernel->rounds) return graph.Reduce(left.dtype, {used, DType::kFloat32}, 1, {ir::Op::kAdd});
  return used.shape() == shape ? sums : graph.Copy(used, Layout::RowMajor(used.shape()));
}

}  // namespace sw::matmul
