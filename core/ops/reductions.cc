// The ops that reduce an array along any of its axes.

#include "core/ops/reductions.h"

#include <algorithm>
#include <limits>

#include "core/algorithms/product/matmul.h"
#include "core/algorithms/scan/scan.h"
#include "core/base/error.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

enum class Rule : uint8_t { kTotal, kMean, kExtreme, kTruth, kCount };

struct Row {
  const char* name;
  const char* summary;
  Rule rule;
  Reduction reduction;
};

constexpr auto kRows = std::to_array<Row>({
    {"sum",
     "The sum along the axes. Integers are summed in 64 bits.",
     Rule::kTotal,
     {ir::Op::kAdd}},
    {"prod",
     "The product along the axes. Integers are multiplied in 64 bits.",
     Rule::kTotal,
     {ir::Op::kMul}},
    {"mean",
     "The arithmetic mean along the axes.",
     Rule::kMean,
     {.combine = ir::Op::kAdd, .averages = true}},
    {"min",
     "The smallest element along the axes; NaN if there is one.",
     Rule::kExtreme,
     {ir::Op::kMin}},
    {"max",
     "The largest element along the axes; NaN if there is one.",
     Rule::kExtreme,
     {ir::Op::kMax}},
    {"argmin",
     "Where the smallest element first is, counting row-major within the axes.",
     Rule::kExtreme,
     {.combine = ir::Op::kMin, .finds_position = true}},
    {"argmax",
     "Where the largest element first is, counting row-major within the axes.",
     Rule::kExtreme,
     {.combine = ir::Op::kMax, .finds_position = true}},
    {"all", "Whether no element along the axes is zero.", Rule::kTruth, {ir::Op::kMin}},
    {"any", "Whether some element along the axes is not zero.", Rule::kTruth, {ir::Op::kMax}},
    {"count_nonzero",
     "How many elements along the axes are not zero.",
     Rule::kCount,
     {ir::Op::kAdd}},
});

// The last running product. A reduction's partial products could overflow and underflow apart, and
// so give a NaN, where multiplying in turn gives a number.
Tensor InexactProduct(Graph& graph, const Input& input, uint32_t axes) {
  const auto& x = std::get<Tensor>(input.source);
  const int64_t count = ReducedCount(x.shape(), axes);
  Layout layout = x.layout;
  int rank = static_cast<int>(layout.rank());
  for (int axis = rank; axis-- > 0;) {
    if (((axes >> axis) & 1) != 0) layout = MoveAxis(layout, axis, --rank);
  }
  Dims shape(layout.shape.begin(), layout.shape.begin() + rank);
  shape.erase(std::ranges::remove(shape, 1).begin(), shape.end());  // to make room
  const auto last = static_cast<int>(shape.size());
  shape.push_back(count);
  const Tensor running =
      Scan(graph, Reshaped(graph, x.WithLayout(layout), shape), last, ir::Op::kMul, input.as);
  const Tensor products = Sliced(running, last, count - 1, count);
  return Reshaped(graph, graph.Copy(products, Layout::RowMajor(products.shape())),
                  ReducedShape(x.shape(), axes));
}

Scalar ResultForNothing(Reduction reduction, DType dtype, const Dims& shape) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  if (reduction.averages) return IsComplex(dtype) ? Scalar(Complex{kNan, kNan}) : Scalar(kNan);
  if (reduction.combine == ir::Op::kMin || reduction.combine == ir::Op::kMax) {
    Fail(SW_INVALID_ARGUMENT, "not defined along an empty axis of shape ", ToString(shape));
  }
  return reduction.combine == ir::Op::kMul;
}

// As in NumPy, a total is not rounded to a narrower dtype than that of its destination.
DType WidenedToDestination(const OpCall& call, DType dtype) {
  const DType wanted = call.destination_dtype.value_or(dtype);
  return CastsSafely(dtype, wanted, call.graph.device()) ? wanted : dtype;
}

Tensor ReduceByRule(const Row& row, const OpCall& call, uint32_t axes) {
  Graph& graph = call.graph;
  const DeviceTraits& device = graph.device();
  const Tensor& x = call.tensor(0);
  const auto reduce = [&](const Tensor& source, DType dtype) {
    return ReduceAxes(graph, dtype, {source, dtype}, axes, row.reduction);
  };
  switch (row.rule) {
    case Rule::kTotal: {
      const DType dtype = TotalType(call);
      const bool is_sum = row.reduction.combine == ir::Op::kAdd;
      const std::optional<Tensor> product =
          is_sum ? TrySumAsProduct(graph, x, axes, dtype) : std::nullopt;
      return product ? *product : reduce(x, dtype);
    }
    case Rule::kMean:
      return reduce(
          x, WidenedToDestination(call, IsInexact(x.dtype) ? x.dtype : device.DefaultFloat()));
    case Rule::kCount: return reduce(Converted(graph, x, DType::kBool), device.DefaultInteger());
    case Rule::kTruth:
      if (ReducedCount(x.shape(), axes) > 0) return reduce(x, DType::kBool);
      return Filled(graph, Scalar(row.reduction.combine == ir::Op::kMin), DType::kBool,
                    NewLayout(ReducedShape(x.shape(), axes)));
    case Rule::kExtreme: break;
  }
  if (IsComplex(x.dtype)) {
    Fail(SW_WRONG_TYPE, Name(x.dtype), " numbers have no order; take real or abs first");
  }
  return ReduceAxes(graph, row.reduction.finds_position ? device.DefaultInteger() : x.dtype,
                    AsIs(x), axes, row.reduction);
}

Op::Masking MaskingOf(const Row& row) {
  if (row.rule == Rule::kMean) return Op::Masking::kAverages;
  const ir::Op combine = row.reduction.combine;
  if (row.rule == Rule::kTruth && combine == ir::Op::kMin) return Op::Masking::kIgnoresTrue;
  const bool ignores_false = row.rule == Rule::kTruth || combine == ir::Op::kAdd;
  return ignores_false ? Op::Masking::kIgnoresFalse : Op::Masking::kReducesOtherAxes;
}

Tensor Build(const Row& row, const OpCall& call) {
  const uint32_t axes = AxesOrAll(call.option<Dims>(1), call.tensor(0).layout.rank());
  const bool keeps_dims = call.option<bool>(call.arguments.size() - 1).value_or(false);
  return WithoutAxes(ReduceByRule(row, call, axes), keeps_dims ? 0 : axes);
}

}  // namespace

uint32_t AxesOrAll(const std::optional<Dims>& named, size_t rank) {
  return named ? AxisMask(*named, rank) : static_cast<uint32_t>((uint64_t{1} << rank) - 1);
}

Dims ReducedShape(DimSpan shape, uint32_t axes) {
  Dims reduced(shape.begin(), shape.end());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (((axes >> axis) & 1) != 0) reduced[axis] = 1;
  }
  return reduced;
}

int64_t ReducedCount(DimSpan shape, uint32_t axes) {
  return ElementCount(ReducedShape(shape, ~axes));
}

DType SumType(DType dtype, const DeviceTraits& device) {
  if (IsInexact(dtype)) return dtype;
  const DType widest = device.DefaultInteger();
  return IsUnsigned(dtype) ? UnsignedOfBits(Bits(widest)) : widest;
}

DType TotalType(const OpCall& call) {
  const DType own = call.tensor(0).dtype;
  const DType dtype =
      call.option<DType>(2).value_or(WidenedToDestination(call, SumType(own, call.graph.device())));
  if (dtype == DType::kBool) Fail(SW_WRONG_TYPE, "the result cannot have dtype bool");
  CheckConvertible(own, dtype);
  return dtype;
}

Tensor ReduceAxes(Graph& graph, DType dtype, const Input& input, uint32_t axes,
                  Reduction reduction) {
  const auto& x = std::get<Tensor>(input.source);
  const int64_t count = ReducedCount(x.shape(), axes);
  if (count == 0) {
    return Filled(graph, ResultForNothing(reduction, dtype, x.shape()), dtype,
                  NewLayout(ReducedShape(x.shape(), axes)));
  }
  if (IsInexact(input.as) && reduction.combine == ir::Op::kMul) {
    return Converted(graph, InexactProduct(graph, input, axes), dtype);
  }
  if (x.dtype == DType::kBool && input.as == DType::kInt64) {
    // Counting is faster in 32 bits, where they are enough.
    return graph.Reduce(dtype, {x, IndexTypeFor(count)}, axes, reduction);
  }
  return graph.Reduce(dtype, input, axes, reduction);
}

void AddReductionOps(std::vector<Op>& ops) {
  for (const Row& row : kRows) {
    std::vector<Parameter> parameters = {kArrayParameter, kAxesParameter};
    if (row.rule == Rule::kTotal) parameters.push_back(kDTypeParameter);
    parameters.push_back(kKeepDimsParameter);
    ops.push_back({row.name, row.summary, std::move(parameters),
                   [&row](const OpCall& call) { return Build(row, call); }});
    ops.back().masking = MaskingOf(row);
  }
}

}  // namespace sw
