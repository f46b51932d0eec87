// The product with 4- or 8-bit weights. It is written as the product with the expanded weights, and
// fusion computes those as it loads them.

#include "core/algorithms/product/matmul.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/schedule/tiles.h"
#include "core/ops/arrays.h"
#include "core/ops/layers.h"

namespace sw {
namespace {

// Given a byte, and 0 for its low half or 1 for its high one.
ir::Value Nibble(E x) {
  const ir::Value byte = Convert(x[0], DType::kInt32);
  const ir::Value shift = x[1] * x[1].Like(4);
  if (IsUnsigned(x[0].type())) return (byte >> shift) & byte.Like(15);
  return (byte << (shift.Like(28) - shift)) >> byte.Like(28);
}

// As (n, groups). One scale may serve each row, or all of them.
Tensor ScalesOf(const OpCall& call) {
  const Tensor& scales = call.tensor(2);
  const Dims& w = call.tensor(1).shape();
  if (scales.layout.rank() == 0 && !w.empty()) return BroadcastView(scales, Dims{w[0], 1});
  return scales.layout.rank() == 1 ? WithNewAxis(scales, 1) : scales;
}

void CheckQuantized(const OpCall& call, int64_t bits) {
  const Tensor& x = call.tensor(0);
  const Tensor& w = call.tensor(1);
  const Tensor scales = ScalesOf(call);
  if (bits != 4 && bits != 8) Fail(SW_INVALID_ARGUMENT, "bits must be 4 or 8, not ", bits);
  if (!IsInteger(w.dtype) || Bits(w.dtype) != 8)
    Fail(SW_WRONG_TYPE, "w must be of int8 or uint8, not ", Name(w.dtype));
  if (!IsFloat(x.dtype) || !IsFloat(scales.dtype)) {
    Fail(SW_WRONG_TYPE, "x and scales must be of real floats, not ", Name(x.dtype), " and ",
         Name(scales.dtype));
  }
  const auto refuse = [&](const auto&... reason) {
    Fail(SW_INVALID_ARGUMENT, "x, w and scales have shapes ", ToString(x.shape()), ", ",
         ToString(w.shape()), " and ", ToString(call.tensor(2).shape()), ": ", reason...);
  };
  if (x.layout.rank() == 0 || w.layout.rank() != 2 || scales.layout.rank() != 2) {
    refuse("they must be (..., k), (n, k * bits / 8) and (n, groups)");
  }
  const int64_t bytes = w.shape()[1];
  if (x.shape().back() % (8 / bits) != 0 || x.shape().back() / (8 / bits) != bytes) {
    refuse("a row of ", bytes, " bytes does not hold ", x.shape().back(), " weights of ", bits,
           " bits");
  }
  if (scales.shape()[0] != w.shape()[0]) refuse("there must be a row of scales for each of w");
  if (scales.shape()[1] == 0 || bytes % scales.shape()[1] != 0)
    refuse(scales.shape()[1], " groups do not divide a row of ", bytes, " bytes");
  if (!call.option<Operand>(3)) return;
  const Tensor& zeros = call.tensor(3);
  if (zeros.shape() != call.tensor(2).shape() && zeros.layout.rank() > 0)
    refuse("zeros must have the shape of the scales, not ", ToString(zeros.shape()));
  CheckConvertible(zeros.dtype, scales.dtype);
}

// As (n, groups, bytes of a group, weights of a byte).
Tensor Expanded(const OpCall& call, int64_t bits, DType dtype) {
  Graph& graph = call.graph;
  const Tensor& w = call.tensor(1);
  const DType wide = ComputedAs(dtype);
  const auto for_groups = [](Tensor x) {
    while (x.layout.rank() < 4) x = WithNewAxis(x, x.layout.rank());
    return x;
  };
  Tensor codes = WithNewAxis(WithSplitAxis(w, 1, w.shape()[1] / ScalesOf(call).shape()[1]), 3);
  if (bits == 4)
    codes = Compute(graph, wide, {AsIs(codes), {graph.Iota(2), DType::kInt32}}, Nibble, 4);
  const Tensor scales = for_groups(call.tensor(2));
  const bool has_zeros = call.option<Operand>(3).has_value();
  if (!has_zeros && IsSigned(w.dtype))
    return Compute(graph, dtype, wide, {codes, scales}, MultiplyFactors, 2);
  const Operand zeros =
      has_zeros ? Operand(for_groups(call.tensor(3))) : Scalar(bits == 4 ? 8.0 : 128.0);
  return Compute(
      graph, dtype, wide, {codes, zeros, scales}, [](E x) { return (x[0] - x[1]) * x[2]; }, 3);
}

Tensor QuantizedMatmul(const OpCall& call) {
  Graph& graph = call.graph;
  const int64_t bits = call.option<int64_t>(4).value_or(8);
  CheckQuantized(call, bits);
  const Tensor& x = call.tensor(0);
  const DType dtype = Promote(x.dtype, call.tensor(2).dtype, graph.device());
  Dims shape = x.shape();
  shape.back() = call.tensor(1).shape()[0];
  if (x.layout.count() == 0 || shape.back() == 0) return Filled(graph, shape, dtype, false);
  const int64_t rows = x.layout.count() / x.shape().back();
  // Only matrix units gain from rounding the weights to halves.
  const bool takes_fragments = rows > kFewRows && FragmentsFor(graph.device(), dtype).exists();
  const Tensor weights = Expanded(call, bits, takes_fragments ? dtype : ComputedAs(dtype));
  Dims grouped = weights.shape();
  grouped[0] = rows;
  Tensor left = Reshaped(graph, x, grouped);
  if (bits == 4)
    left = graph.Copy(left, Layout::Dense(grouped, Dims{0, 3, 1, 2}));  // in the order of the bytes
  return Contract(graph, WithNewAxis(left, 1), weights, 0b11100, dtype)
      .WithLayout(Layout::RowMajor(shape));
}

}  // namespace

void AddQuantizedOps(std::vector<Op>& ops) {
  ops.push_back({"quantized_matmul",
                 "x @ ((w - zeros) * scales).T, without expanding w in memory. A row of w has "
                 "weights of 8 bits, or of 4 with the low half "
                 "of a byte first, and a scale for each of its equal groups. The default zero is 0 "
                 "for int8, and the middle of the range for uint8.",
                 {kArrayParameter,
                  {"w", SW_PARAMETER_ARRAY},
                  {"scales", SW_PARAMETER_ARRAY},
                  {"zeros", SW_PARAMETER_ARRAY, "None"},
                  {"bits", SW_PARAMETER_INTEGER, "8"}},
                 QuantizedMatmul});
}

}  // namespace sw
