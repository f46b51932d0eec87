// Reduces every product to one of two forms: an elementwise multiplication that fuses with its sum,
// or the real GEMM of tiled.h.

#include "core/algorithms/product/matmul.h"

#include <algorithm>

#include "core/algorithms/product/stacks.h"
#include "core/algorithms/product/tiled.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/traits.h"

namespace sw {
namespace {

using matmul::kBatchAxes;

constexpr Reduction kSum{ir::Op::kAdd};

// Two stacks of one batch shape, as (..., m, k) and (..., k, n).
struct Factors {
  Tensor a;
  Tensor b;

  size_t batch_rank() const { return a.layout.rank() - 2; }
  int64_t m() const { return a.shape()[batch_rank()]; }
  int64_t k() const { return a.shape().back(); }
  int64_t n() const { return b.shape().back(); }
};

Tensor Transposed(const Tensor& x) {
  const auto last = static_cast<int>(x.layout.rank()) - 1;
  return x.WithLayout(MoveAxis(x.layout, last, last - 1));
}

Tensor WithNewAxis(Tensor x, int from_end) {
  x.layout.shape.insert(x.layout.shape.end() - from_end, 1);
  x.layout.strides.insert(x.layout.strides.end() - from_end, 0);
  return x;
}

Tensor Convert(Graph& graph, const Tensor& x, DType dtype) {
  return Compute(graph, dtype, dtype, {x}, nullptr);
}

Tensor RowMajorCopy(Graph& graph, const Tensor& x) {
  return graph.Copy(x, Layout::RowMajor(x.shape()));
}

ir::Value Times(const Elements& x) { return x[0] * x[1]; }
ir::Value ConjugateTimes(const Elements& x) {
  return ir::Value(x[0].real(), -x[0].imaginary()) * x[1];
}

// Along the last axis, which stays.
Tensor SumOfProducts(Graph& graph, const Tensor& a, const Tensor& b, DType dtype,
                     ElementFunction times) {
  const DType wide = SummedAs(dtype);
  const Tensor products = Compute(graph, wide, wide, {a, b}, times, IsComplex(wide) ? 6 : 1);
  return graph.Reduce(dtype, {products, wide}, 1U << (products.layout.rank() - 1), kSum);
}

// Joins neighbouring batch axes where the strides allow. Those along which `b` repeats may join
// the rows of `a`, so that many small products become a large one.
Factors MergeAxes(const Factors& given) {
  const size_t rows = given.batch_rank();
  const auto tail = [](const Tensor& x, size_t first) {
    const Layout& all = x.layout;
    return x.WithLayout({{all.shape.begin() + first, all.shape.end()},
                         {all.strides.begin() + first, all.strides.end()},
                         all.offset});
  };
  Factors merged{tail(given.a, rows), tail(given.b, rows)};
  Layout& a = merged.a.layout;
  Layout& b = merged.b.layout;
  for (size_t axis = rows; axis-- > 0;) {
    const int64_t extent = given.a.shape()[axis];
    const int64_t a_stride = given.a.layout.strides[axis];
    const int64_t b_stride = given.b.layout.strides[axis];
    if (extent == 1) continue;
    const bool is_batch = a.rank() > 2;
    if (b_stride == (is_batch ? b.strides[0] * b.shape[0] : 0) &&
        (a.shape[0] == 1 || a_stride == a.strides[0] * a.shape[0])) {
      if (a.shape[0] == 1) a.strides[0] = a_stride;
      a.shape[0] *= extent;
      if (is_batch) b.shape[0] *= extent;
      continue;
    }
    for (const auto& [layout, stride] : {std::pair(&a, a_stride), std::pair(&b, b_stride)}) {
      layout->shape.insert(layout->shape.begin(), extent);
      layout->strides.insert(layout->strides.begin(), stride);
    }
  }
  return merged;
}

bool IsReadableAs(const Graph& graph, const Tensor& x, DType dtype) {
  return x.dtype == dtype && graph.storages()[x.storage].is_aligned;
}

// Whether the CPU's own loops beat a fused reduction for a vector times a matrix.
bool SuitsVectorLoops(const Graph& graph, const Factors& x, DType dtype) {
  constexpr int64_t kFewestElements = 256;
  constexpr int64_t kShortestLine = 12;  // of the axis that the loops take in vectors
  const Dims& strides = x.b.layout.strides;
  if ((strides[x.batch_rank()] == 1 ? x.k() : x.n()) < kShortestLine) return false;
  return IsFloat(dtype) && !IsHalf(dtype) && IsReadableAs(graph, x.b, dtype) &&
         x.k() * x.n() >= kFewestElements && (strides.back() == 1 || strides[x.batch_rank()] == 1);
}

// Tiles pay when each element is used several times, and the result fills a fair part of one.
bool SuitsTiles(const Graph& graph, const Factors& x, DType dtype) {
  if (x.n() == 1 || x.k() == 1) return false;
  if (graph.device().is_host()) return x.m() > 1 || SuitsVectorLoops(graph, x, dtype);
  return x.m() > 1 && x.m() * x.n() > 32 && matmul::GpuHasRoomForTiles(graph.device());
}

// The stack itself if its rows have no gaps and can be read as the dtype, and otherwise a copy.
Tensor WithGaplessRows(Graph& graph, const Tensor& x, DType dtype) {
  if (IsReadableAs(graph, x, dtype) && x.layout.strides.back() == 1) return x;
  return WithBatch(RowMajorCopy(graph, Convert(graph, DistinctMatrices(x), dtype)), BatchOf(x));
}

// Of a stack whose lines are its rows. Converting it beforehand costs little beside the product,
// and keeps the kernels few.
matmul::Factor FactorOf(Graph& graph, Tensor& x, DType dtype) {
  if (IsInteger(x.dtype) && IsInteger(dtype) && Bits(x.dtype) == Bits(dtype)) x.dtype = dtype;
  if (!IsReadableAs(graph, x, dtype)) {
    x = WithBatch(Convert(graph, DistinctMatrices(x), dtype), BatchOf(x));
  }
  const Dims& strides = x.layout.strides;
  const size_t rows = strides.size() - 2;
  matmul::Factor factor{x.storage, x.layout.offset, x.shape()[rows], strides[rows], strides.back()};
  std::copy_n(strides.begin(), rows, factor.batch_strides.begin());
  return factor;
}

// The result is row-major.
Tensor RealTiledProduct(Graph& graph, const Factors& x, DType dtype) {
  const DeviceTraits& device = graph.device();
  const DType wide = SummedAs(dtype);
  if (IsHalf(dtype) && x.a.dtype == dtype && x.b.dtype == dtype) {
    if (auto result = matmul::MultiplyOnMatrixUnits(graph, x.a, Transposed(x.b))) return *result;
  }
  std::vector<Tensor> reads = {x.a, Transposed(x.b)};
  matmul::Product product{.dtype = wide,
                          .left = FactorOf(graph, reads[0], wide),
                          .right = FactorOf(graph, reads[1], wide),
                          .depth = x.k()};
  product.batch.fill(1);
  std::ranges::copy(BatchOf(x.a), product.batch.begin());
  product.chunk_depth = device.is_host() ? HostChunkDepth(product) : GpuChunkDepth(product, device);

  Dims shape = Stacked(BatchOf(x.a), x.m(), x.n());
  shape.insert(shape.begin(), product.chunk_count());
  CheckShape(shape, ItemSize(wide));
  Tensor result = graph.Temporary(wide, Layout::RowMajor(shape));
  product.result_storage = result.storage;
  graph.Add(Routine{std::move(reads), {result}, [product, &device](auto storages) {
                      return device.is_host() ? MultiplyOnHost(product, device)
                                              : MultiplyOnGpu(product, device, storages);
                    }});
  if (product.chunk_count() > 1) return graph.Reduce(dtype, {result, wide}, 1, kSum);
  if (Bits(dtype) != Bits(wide)) return Convert(graph, result, dtype);
  result.dtype = dtype;
  return result;
}

// Complex rows without gaps as real ones of twice the length.
Tensor AsParts(const Tensor& x) {
  Tensor parts = PartView(x, 0);
  parts.layout.shape.back() *= 2;
  parts.layout.strides.back() = 1;
  return parts;
}

ir::Value TimesIUnlessZero(const Elements& x) {
  return Select(x[1] == x[1].Like(0), x[0], ir::Value(-x[0].imaginary(), x[0].real()));
}

// As real numbers, a row of `a` alternates between real and imaginary parts. So each row of `b` is
// followed by i times itself, and one real product does the work with nothing wasted.
Tensor ComplexTiledProduct(Graph& graph, const Factors& x, DType dtype) {
  const Tensor a = WithGaplessRows(graph, x.a, dtype);
  const Tensor b = DistinctMatrices(x.b);
  const std::array<Input, 2> inputs = {
      {{WithNewAxis(b, 1), dtype}, {WithNewAxis(graph.Iota(2), 0), DType::kInt32}}};
  Tensor doubled = RowMajorCopy(graph, graph.Map(dtype, inputs, TimesIUnlessZero, 4));
  doubled.layout = Layout::RowMajor(Stacked(BatchOf(b), 2 * x.k(), x.n()));

  const DimSpan batch = BatchOf(x.a);
  const Factors parts{AsParts(a), WithBatch(AsParts(doubled), batch)};
  return {RealTiledProduct(graph, parts, PartOf(dtype)).storage, dtype,
          Layout::RowMajor(Stacked(batch, x.m(), x.n()))};
}

// The result has the elements of (..., m, n) in that order, but its axes may be merged.
Tensor Multiply(Graph& graph, const Factors& given, DType dtype) {
  // With the vector on the left, a stack of them can become the rows of a matrix.
  Factors x = MergeAxes(given.n() == 1 ? Factors{Transposed(given.b), Transposed(given.a)} : given);
  if (!SuitsTiles(graph, x, dtype)) {
    return SumOfProducts(graph, WithNewAxis(x.a, 1), WithNewAxis(Transposed(x.b), 2), dtype, Times);
  }
  if (x.batch_rank() > kBatchAxes) {
    x = MergeAxes({RowMajorCopy(graph, x.a), RowMajorCopy(graph, x.b)});
  }
  if (x.m() == 1) x.a = WithGaplessRows(graph, x.a, dtype);
  return IsComplex(dtype) ? ComplexTiledProduct(graph, x, dtype)
                          : RealTiledProduct(graph, x, dtype);
}

}  // namespace

DType SummedAs(DType dtype) {
  if (dtype == DType::kBool) return DType::kFloat32;
  return IsInteger(dtype) ? UnsignedOfBits(std::max(Bits(dtype), 32)) : ComputedAs(dtype);
}

Tensor MatrixProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype) {
  const Dims batch = BroadcastShapes(BatchOf(a), BatchOf(b));
  const Factors x{WithBatch(a, batch), WithBatch(b, batch)};
  const Dims shape = Stacked(batch, x.m(), x.n());
  CheckShape(shape, ItemSize(dtype));
  if (x.k() == 0 || ElementCount(shape) == 0) return Filled(graph, shape, dtype, false);
  const Tensor result = Multiply(graph, x, dtype);
  return result.WithLayout(Reshape(result.layout, shape));
}

Tensor DotProduct(Graph& graph, const Tensor& a, const Tensor& b, DType dtype) {
  const Dims all = BroadcastShapes(a.shape(), b.shape());
  const Dims shape(all.begin(), all.end() - 1);
  CheckShape(all, 1);
  if (ElementCount(all) == 0) return Filled(graph, shape, dtype, false);
  const Tensor result =
      SumOfProducts(graph, a, b, dtype, IsComplex(a.dtype) ? ConjugateTimes : Times);
  return result.WithLayout(Reshape(result.layout, shape));
}

}  // namespace sw
