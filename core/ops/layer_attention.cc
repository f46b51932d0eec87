// The op of scaled dot-product attention, which checks its arrays and gives them the axes of
// algorithms/attention/attention.h.

#include <algorithm>
#include <cmath>

#include "core/algorithms/attention/attention.h"
#include "core/algorithms/offload/transforms.h"
#include "core/compiler/graph/conversion.h"
#include "core/ops/arrays.h"
#include "core/ops/layers.h"

namespace sw {
namespace {

// An array's extents, with as many leading ones as it lacks.
struct Heads {
  explicit Heads(const Tensor& x) : batch(x.shape()) {
    if (batch.size() == 2) batch.insert(batch.begin(), 1);
    for (int64_t* extent : {&features, &length, &count}) {
      *extent = batch.back();
      batch.pop_back();
    }
  }

  Dims batch;
  int64_t count = 0;
  int64_t length = 0;
  int64_t features = 0;
};

template <typename... Parts>
[[noreturn]] void RefuseArrays(const OpCall& call, const Parts&... reason) {
  Fail(SW_INVALID_ARGUMENT, "q, k and v have shapes ", ToString(call.tensor(0).shape()), ", ",
       ToString(call.tensor(1).shape()), " and ", ToString(call.tensor(2).shape()), ": ",
       reason...);
}

void CheckHeads(const OpCall& call, const Heads& q, const Heads& k, const Heads& v) {
  if (q.features != k.features)
    RefuseArrays(call, "queries of ", q.features, " features cannot meet keys of ", k.features);
  if (k.length != v.length)
    RefuseArrays(call, "there are ", k.length, " keys but ", v.length, " values");
  if (k.count != v.count)
    RefuseArrays(call, "the keys have ", k.count, " heads and the values ", v.count);
  if (q.count != k.count && (k.count == 0 || q.count % k.count != 0)) {
    RefuseArrays(call, q.count, " heads of queries cannot share ", k.count, " heads of keys");
  }
}

Dims Followed(Dims shape, std::initializer_list<int64_t> more) {
  shape.insert(shape.end(), more);
  return shape;
}

Dims BatchOf(const OpCall& call, const Heads& q, const Heads& k, const Heads& v) {
  try {
    return BroadcastShapes(q.batch, BroadcastShapes(k.batch, v.batch));
  } catch (const Error&) {
    RefuseArrays(call, "their axes before the heads do not broadcast");
  }
}

// The shape of x, (batch..., heads, rows, columns), with `two` for the batch.
Dims WithBatch(const Dims& two, const Tensor& x) {
  Dims shape = two;
  shape.insert(shape.end(), x.shape().end() - 3, x.shape().end());
  return shape;
}

// Two extents that hold the batch, and with which the arrays need no copy if there are such.
Dims InTwoAxes(DimSpan batch, const Tensors& arrays) {
  for (size_t cut = 0; cut < batch.size(); ++cut) {
    Dims two = {ElementCount(batch.first(cut)), ElementCount(batch.subspan(cut))};
    const auto is_view = [&](const Tensor& x) {
      return TryReshape(x.layout, WithBatch(two, x)).has_value();
    };
    if (std::ranges::all_of(arrays, is_view)) return two;
  }
  return {1, ElementCount(batch)};
}

// As (batch, batch, heads, rows, columns). A copy does not repeat what is broadcast within a batch.
Tensor InHeads(Graph& graph, const Tensor& x, const Dims& two) {
  Tensor once = x;
  for (size_t axis = x.layout.rank() - 3; axis < x.layout.rank(); ++axis) {
    if (x.layout.strides[axis] == 0) once.layout.shape[axis] = 1;
  }
  return BroadcastView(Reshaped(graph, once, WithBatch(two, once)), WithBatch(two, x));
}

// From (..., heads, positions, features) to (..., shared heads, positions, group, features).
Tensor InGroups(const Tensor& x, int64_t group) {
  const Tensor split = WithSplitAxis(x, 2, group);
  return split.WithLayout(MoveAxis(split.layout, 3, 4));
}

Scalar ScaleOf(const OpCall& call, int64_t features) {
  const Operand scale =
      call.option<Operand>(5).value_or(Scalar(1 / std::sqrt(static_cast<double>(features))));
  const auto* number = std::get_if<Scalar>(&scale);
  if (number == nullptr || IsComplex(*number) || std::holds_alternative<bool>(*number)) {
    Fail(SW_WRONG_TYPE, "scale must be a real number; an array can multiply q instead");
  }
  return IsRuntime(*number) ? *number : ToDouble(*number);
}

std::optional<Tensor> MaskOf(const OpCall& call, const Dims& scores) {
  if (!call.option<Operand>(3)) return std::nullopt;
  const Tensor& mask = call.tensor(3);
  if (mask.dtype != DType::kBool && !IsFloat(mask.dtype)) {
    Fail(SW_WRONG_TYPE, "a mask must be of bools, or of floats to add, not ", Name(mask.dtype));
  }
  bool fits = mask.layout.rank() <= scores.size();
  for (size_t from_end = 1; fits && from_end <= mask.layout.rank(); ++from_end) {
    const int64_t extent = mask.shape()[mask.layout.rank() - from_end];
    fits = extent == 1 || extent == scores[scores.size() - from_end];
  }
  if (!fits)
    RefuseArrays(call, "a mask of shape ", ToString(mask.shape()),
                 " does not broadcast to their scores, ", ToString(scores));
  return mask;
}

Tensor AttentionOf(const OpCall& call) {
  Graph& graph = call.graph;
  const Tensors given = {call.tensor(0), call.tensor(1), call.tensor(2)};
  size_t rank = 0;
  for (const Tensor& x : given) {
    if (x.layout.rank() < 2)
      RefuseArrays(call, "each must be (..., heads, length, features) or (length, features)");
    if (!IsFloat(x.dtype))
      Fail(SW_WRONG_TYPE, "q, k and v must be of real floats, not ", Name(x.dtype));
    rank = std::max(rank, x.layout.rank());
  }
  const Heads q(given[0]);
  const Heads k(given[1]);
  const Heads v(given[2]);
  CheckHeads(call, q, k, v);
  const Dims batch = BatchOf(call, q, k, v);
  const auto shape_with = [&](int64_t last) {
    return rank == 2 ? Dims{q.length, last} : Followed(batch, {q.count, q.length, last});
  };
  const std::optional<Tensor> mask = MaskOf(call, shape_with(k.length));
  const DType dtype = ResultType(Operands(given), graph.device());
  const Dims shape = shape_with(v.features);
  CheckShape(shape, ItemSize(dtype));
  CheckShape(shape_with(k.length), 1);
  if (ElementCount(shape) == 0 || k.length == 0) return Filled(graph, shape, dtype, false);
  if (q.features == 0) RefuseArrays(call, "queries need at least one feature");

  // Keys and values are widened as they are loaded, since a cache may be large.
  const auto in_batch = [&](const Tensor& x, const Heads& heads, bool stays) {
    return BroadcastView(stays ? x : Converted(graph, WithoutRepeats(x), dtype),
                         Followed(batch, {heads.count, heads.length, heads.features}));
  };
  Tensors arrays = {in_batch(given[0], q, given[0].dtype == dtype),
                    in_batch(given[1], k, Bits(given[1].dtype) >= 16),
                    in_batch(given[2], v, Bits(given[2].dtype) >= 16)};
  if (mask) arrays.push_back(BroadcastView(*mask, Followed(batch, {q.count, q.length, k.length})));
  const Dims two = InTwoAxes(batch, arrays);
  for (Tensor& x : arrays) x = InHeads(graph, x, two);
  const int64_t group = q.count / k.count;
  const Tensor& queries = arrays[0];
  Attention attention{.q = InGroups(queries, group),
                      .k = arrays[1],
                      .v = arrays[2],
                      .is_causal = call.option<bool>(4).value_or(false),
                      .scale = ScaleOf(call, q.features)};
  if (mask) attention.mask = InGroups(arrays[3], group);
  // Heads that were split off the features can be joined again without a copy.
  const Dims& strides = queries.layout.strides;
  const bool has_heads_inside =
      q.count > 1 && q.length > 1 && strides[2] > 0 && strides[2] < strides[3];
  const Layout layout = Layout::Dense(Followed(two, {q.count, q.length, v.features}),
                                      has_heads_inside ? Dims{0, 1, 3, 2, 4} : Dims{0, 1, 2, 3, 4});
  const Layout grouped = InGroups(queries.WithLayout(layout), group).layout;
  const std::optional<Tensor> taken =
      call.wants_only_types ? std::nullopt : offload::TryAttend(graph, attention, grouped);
  const Tensor result = taken ? *taken : Attend(graph, std::move(attention), grouped);
  return result.WithLayout(Reshape(layout, shape));
}

}  // namespace

void AddAttentionOps(std::vector<Op>& ops) {
  ops.push_back(
      {"attention",
       "softmax(scale * q @ k.mT + mask) @ v for arrays of shape (..., heads, length, features), "
       "without storing the scores. A mask of bools hides where it is false. If causal, query i "
       "sees keys 0 to i. "
       "The heads of k and v may each serve a group of those of q. The default scale is 1 / "
       "sqrt(features).",
       {{"q", SW_PARAMETER_ARRAY},
        {"k", SW_PARAMETER_ARRAY},
        {"v", SW_PARAMETER_ARRAY},
        {"mask", SW_PARAMETER_ARRAY, "None"},
        {"causal", SW_PARAMETER_BOOL, "False"},
        {"scale", SW_PARAMETER_OPERAND, "None"}},
       AttentionOf});
}

}  // namespace sw
