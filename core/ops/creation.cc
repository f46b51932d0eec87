// The ops that make new arrays: filled ones, grids and triangles.

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/compiler/codegen/dispatch_writer.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

// The first argument is a shape, or an array to follow. The last two are the dtype and the device.
Layout LayoutFor(const OpCall& call) {
  const auto* shape = std::get_if<Dims>(call.arguments.data());
  return shape != nullptr ? NewLayout(*shape) : DenseLike(call.tensor(0).layout);
}

DType DTypeFor(const OpCall& call, DType for_a_shape) {
  const bool has_shape = std::holds_alternative<Dims>(call.arguments[0]);
  return call.option<DType>(call.arguments.size() - 2)
      .value_or(has_shape ? for_a_shape : call.tensor(0).dtype);
}

Tensor Empty(const OpCall& call) {
  return call.graph.Temporary(DTypeFor(call, call.graph.device().DefaultFloat()), LayoutFor(call));
}

template <bool kValue>
Tensor ZerosOrOnes(const OpCall& call) {
  const DType dtype = DTypeFor(call, call.graph.device().DefaultFloat());
  return Filled(call.graph, Scalar(kValue), dtype, LayoutFor(call));
}

Tensor Full(const OpCall& call) {
  const Operand& value = call.operand(1);
  const DType dtype = DTypeFor(call, ResultType({&value, 1}, call.graph.device()));
  return Filled(call.graph, value, dtype, LayoutFor(call));
}

// Any integer names a diagonal, also one that is too large to arrive other than as a float.
int64_t DiagonalOf(const OpCall& call, size_t place) {
  const Scalar k = std::get<Scalar>(call.option<Operand>(place).value_or(int64_t{0}));
  if (const auto* exact = std::get_if<int64_t>(&k)) return *exact;
  const double value = ToDouble(k);
  const bool is_huge = std::isfinite(value) && std::abs(value) >= 0x1p63;
  if (std::holds_alternative<double>(k) && !is_huge) {
    Fail(SW_WRONG_TYPE, "k must be an integer, not the float ", value);
  }
  return static_cast<int64_t>(std::clamp(value, -0x1p62, 0x1p62));
}

// A matrix of what `compare` says of each element's diagonal and diagonal k.
Tensor CompareDiagonals(Graph& graph, DType dtype, int64_t rows, int64_t columns, int64_t k,
                        ElementFunction compare) {
  const DType index = IndexTypeFor(std::max(rows, columns));
  const Tensor diagonal = Compute(
      graph, index, {{Positions(graph, columns), index}, {Positions(graph, rows, 1), index}},
      [](E x) { return x[0] - x[1]; });
  return Compute(graph, dtype, {AsIs(diagonal), {std::clamp(k, -rows, columns), index}}, compare);
}

Tensor Eye(const OpCall& call) {
  const int64_t rows = call.get<int64_t>(0);
  const int64_t columns = call.option<int64_t>(1).value_or(rows);
  const DType dtype = call.option<DType>(3).value_or(call.graph.device().DefaultFloat());
  CheckShape(Dims{rows, columns}, ItemSize(dtype));
  return CompareDiagonals(call.graph, dtype, rows, columns, DiagonalOf(call, 2),
                          [](E x) { return x[0] == x[1]; });
}

template <bool kIsLower>
Tensor Triangle(const OpCall& call) {
  const Tensor& matrices = call.tensor(0);
  const Dims& shape = matrices.shape();
  if (shape.size() < 2) {
    Fail(SW_INVALID_ARGUMENT, "needs at least 2 axes, but the shape is ", ToString(shape));
  }
  const Tensor is_kept = CompareDiagonals(
      call.graph, DType::kBool, shape[shape.size() - 2], shape.back(), DiagonalOf(call, 1),
      [](E x) { return kIsLower ? x[0] <= x[1] : x[0] >= x[1]; });
  return Compute(call.graph, matrices.dtype, {AsIs(is_kept), AsIs(matrices)},
                 [](E x) { return Select(x[0], x[1], x[1].Like(0)); });
}

Tensors Meshgrid(const OpCall& call) {
  const auto& arrays = call.get<Tensors>(0);
  const std::string indexing = call.option<std::string>(1).value_or("xy");
  if (indexing != "xy" && indexing != "ij") {
    Fail(SW_INVALID_ARGUMENT, "indexing must be 'xy' or 'ij', not '", indexing, "'");
  }
  const bool swaps = indexing == "xy" && arrays.size() > 1;
  const auto axis_of = [&](size_t i) { return swaps && i < 2 ? 1 - i : i; };
  Dims shape(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) shape[axis_of(i)] = arrays[i].layout.count();
  const Layout layout = NewLayout(shape);
  Tensors grids;
  grids.reserve(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    Dims line(arrays.size(), 1);
    line[axis_of(i)] = shape[axis_of(i)];
    grids.push_back(call.graph.Copy(Reshaped(call.graph, arrays[i], line), layout));
  }
  return grids;
}

void AddFilledOps(std::vector<Op>& ops) {
  constexpr Parameter kValue = {"fill_value", SW_PARAMETER_OPERAND};
  const std::vector<Parameter> by_shape = {kShapeParameter, kDTypeParameter, kDeviceParameter};
  const std::vector<Parameter> by_array = {kArrayParameter, kDTypeParameter, kDeviceParameter};
  ops.push_back(Moving({.name = "empty",
                        .summary = "A new array with unspecified contents.",
                        .parameters = by_shape,
                        .build = Empty,
                        .is_uninitialized = true}));
  ops.push_back(Moving({"zeros", "A new array of zeros.", by_shape, ZerosOrOnes<false>}));
  ops.push_back(Moving({"ones", "A new array of ones.", by_shape, ZerosOrOnes<true>}));
  ops.push_back(Moving({"full",
                        "A new array with one value throughout.",
                        {kShapeParameter, kValue, kDTypeParameter, kDeviceParameter},
                        Full}));
  ops.push_back(
      Moving({.name = "empty_like",
              .summary = "A new array shaped and ordered as x, with unspecified contents.",
              .parameters = by_array,
              .build = Empty,
              .kind = Op::Kind::kLikeFirst,
              .is_uninitialized = true}));
  ops.push_back(Moving({"zeros_like", "A new array of zeros, shaped and ordered as x.", by_array,
                        ZerosOrOnes<false>, Op::Kind::kLikeFirst}));
  ops.push_back(Moving({"ones_like", "A new array of ones, shaped and ordered as x.", by_array,
                        ZerosOrOnes<true>, Op::Kind::kLikeFirst}));
  ops.push_back(Moving({"full_like",
                        "A new array with one value throughout, shaped and ordered as x.",
                        {kArrayParameter, kValue, kDTypeParameter, kDeviceParameter},
                        Full,
                        Op::Kind::kLikeFirst}));
}

}  // namespace

void AddCreationOps(std::vector<Op>& ops) {
  AddFilledOps(ops);
  AddRangeOps(ops);
  constexpr Parameter kDiagonal = {"k", SW_PARAMETER_NUMBER, "0"};
  ops.push_back(
      Moving({"eye",
              "A matrix with ones on diagonal k, which is above the main one if positive, and "
              "zeros elsewhere.",
              {{"n_rows", SW_PARAMETER_INTEGER},
               {"n_cols", SW_PARAMETER_INTEGER, "None"},
               kDiagonal,
               kDTypeParameter,
               kDeviceParameter},
              Eye}));
  ops.push_back(Moving({"tril",
                        "x with zeros above diagonal k of its last two axes.",
                        {kArrayParameter, kDiagonal},
                        Triangle<true>}));
  ops.push_back(Moving({"triu",
                        "x with zeros below diagonal k of its last two axes.",
                        {kArrayParameter, kDiagonal},
                        Triangle<false>}));
  ops.push_back(
      Moving({.name = "meshgrid",
              .summary = "Each vector repeated along the axes of the others. The indexing 'ij' "
                         "keeps the axes in order, and 'xy' swaps the first two.",
              .parameters = {{"arrays", SW_PARAMETER_ARRAYS, nullptr, true},
                             {"indexing", SW_PARAMETER_STRING, "'xy'"}},
              .build = Meshgrid,
              .has_any_number_of_results = true}));
}

}  // namespace sw
