// The ops that read and write the elements that other arrays choose.

#include <algorithm>

#include "core/algorithms/select/compaction.h"
#include "core/algorithms/select/gather_host.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/select/window.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

bool Exists(const std::optional<Tensor>& index) { return index.has_value(); }
bool IsMask(const std::optional<Tensor>& index) { return index && index->dtype == DType::kBool; }

// As in NumPy, a mask without elements fits any axis.
void CheckIndices(const Tensor& x, const Indices& indices) {
  size_t axis = 0;
  for (const std::optional<Tensor>& index : indices) {
    const Dims mask = index && IsMask(index) ? index->shape() : Dims{0};
    for (const int64_t extent : mask) {
      if (axis == x.layout.rank()) {
        Fail(SW_OUT_OF_RANGE, "too many indices for an array of shape ", ToString(x.shape()));
      }
      if (extent != 0 && extent != x.shape()[axis]) {
        Fail(SW_OUT_OF_RANGE, "a mask of shape ", ToString(mask), " does not fit axis ", axis,
             " of shape ", ToString(x.shape()));
      }
      ++axis;
    }
  }
}

// The counts of the masks, and then the marks of each.
Tensors MeasureMasks(const OpCall& call) {
  const auto& indices = call.get<Indices>(1);
  CheckIndices(call.tensor(0), indices);
  const int64_t masks = std::ranges::count_if(indices, IsMask);
  if (masks == 0) return {};
  Graph& graph = call.graph;
  Tensors measured = {graph.Temporary(graph.device().DefaultInteger(), {{masks}, {1}})};
  int64_t done = 0;
  for (const std::optional<Tensor>& index : indices) {
    if (!index || !IsMask(index)) continue;
    const Marks marks = Mark(graph, *index);
    const Tensor count = CountOf(graph, marks);
    if (masks == 1) return {count, marks.flags, marks.running};
    graph.Assign(Sliced(measured[0], 0, done, done + 1), count);
    measured.insert(measured.end(), {marks.flags, marks.running});
    ++done;
  }
  return measured;
}

// The indices, if they are one mask that begins at the first axis.
std::optional<LeadingMask> AsLeadingMask(const OpCall& call) {
  const auto& indices = call.get<Indices>(1);
  if (std::ranges::count_if(indices, Exists) != 1) return std::nullopt;
  const std::optional<Tensor>& mask = indices[0];
  if (!mask || !IsMask(mask)) return std::nullopt;
  return LeadingMask{{call.measured[0], call.measured[1]}, mask->layout.rank(), call.counts[0]};
}

Selection Choose(const OpCall& call, bool writes) {
  Selection selection(call.graph, call.tensor(0), writes);
  size_t masks = 0;
  for (const std::optional<Tensor>& index : call.get<Indices>(1)) {
    if (!index) {
      selection.KeepAxis();
    } else if (IsMask(index)) {
      const Marks marks{call.measured[2 * masks], call.measured[(2 * masks) + 1]};
      selection.MaskAxes(PositionsOf(call.graph, marks, call.counts[masks++]),
                         index->layout.rank());
    } else {
      selection.IndexAxis(*index);
    }
  }
  return selection;
}

// The third argument in the dtype of the first, cast as by astype, for writing to `rank` of its
// axes. It may have further ones of extent 1.
Tensor ValuesFor(const OpCall& call, size_t rank) {
  Graph& graph = call.graph;
  const DType dtype = call.tensor(0).dtype;
  const std::array operands = {call.operand(0), call.operand(2)};
  const auto* given = std::get_if<Tensor>(&operands[1]);
  Tensor values = given != nullptr
                      ? *given
                      : Materialize(graph, operands[1], ResultType(operands, graph.device()));
  CheckConvertible(values.dtype, dtype);
  values = Converted(graph, values, dtype);
  while (values.layout.rank() > rank && values.shape()[0] == 1) {
    values.layout.shape.erase(values.layout.shape.begin());
    values.layout.strides.erase(values.layout.strides.begin());
  }
  return values;
}

// A write of the same values wherever one mask is true. That needs no count, so it can be fused.
struct MaskedFill {
  Tensor mask;
  size_t axis;      // where it begins
  size_t trailing;  // the axes after it
};

std::optional<MaskedFill> AsMaskedFill(const OpCall& call) {
  const auto& indices = call.get<Indices>(1);
  if (std::ranges::count_if(indices, Exists) != 1) return std::nullopt;
  const auto axis = static_cast<size_t>(std::ranges::find_if(indices, Exists) - indices.begin());
  const std::optional<Tensor>& mask = indices[axis];
  if (!mask || !IsMask(mask)) return std::nullopt;
  const size_t trailing = call.tensor(0).layout.rank() - axis - mask->layout.rank();
  const auto* values = std::get_if<Tensor>(&call.operand(2));
  const size_t rank = values == nullptr ? 0 : values->layout.rank();
  if (rank > trailing && values->shape()[rank - trailing - 1] != 1) return std::nullopt;
  return MaskedFill{*mask, axis, trailing};
}

void Fill(const OpCall& call, MaskedFill fill) {
  const Tensor& x = call.tensor(0);
  CheckWritable(x);
  const size_t mask_rank = fill.mask.layout.rank();
  Dims shape = x.shape();
  shape.erase(shape.begin() + fill.axis, shape.begin() + fill.axis + mask_rank);
  shape.insert(shape.begin() + fill.axis, 1);
  Tensor values = ValuesFor(call, shape.size());
  values.layout = Broadcast(values.layout, shape);
  if (fill.mask.layout.count() == 0) return;

  shape.erase(shape.begin() + fill.axis);
  shape.insert(shape.begin() + fill.axis, mask_rank, 1);
  values.layout = Reshape(values.layout, shape);
  fill.mask.layout.shape.resize(mask_rank + fill.trailing, 1);
  fill.mask.layout.strides.resize(mask_rank + fill.trailing, 0);
  const std::array<Input, 3> inputs = {
      {{fill.mask, DType::kBool}, {values, x.dtype}, {x, x.dtype}}};
  call.graph.Assign(
      x, call.graph.Map(x.dtype, inputs, [](E v) { return Select(v[0], v[1], v[2]); }, 1));
}

Tensors MeasurePut(const OpCall& call) {
  CheckIndices(call.tensor(0), call.get<Indices>(1));
  return AsMaskedFill(call) ? Tensors() : MeasureMasks(call);
}

Tensor IndexPut(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  if (const std::optional<MaskedFill> fill = AsMaskedFill(call)) {
    Fill(call, *fill);
    return x;
  }
  if (const std::optional<LeadingMask> mask = AsLeadingMask(call)) {
    if (TryExpand(call.graph, x, *mask, ValuesFor(call, x.layout.rank() + 1 - mask->rank)))
      return x;
  }
  const Selection selection = Choose(call, /*writes=*/true);
  selection.Write(ValuesFor(call, selection.Shape().size()));
  return x;
}

Tensor Index(const OpCall& call) {
  if (const std::optional<LeadingMask> mask = AsLeadingMask(call)) {
    if (std::optional<Tensor> chosen = TryCompress(call.graph, call.tensor(0), *mask))
      return *chosen;
  }
  return Choose(call, /*writes=*/false).Read(call.keeps_scalars);
}

Selection ChooseAlong(const OpCall& call, const Tensor& x, int64_t axis, bool writes) {
  Selection selection(call.graph, x, writes);
  for (int i = NormalizeAxis(axis, x.layout.rank()); i > 0; --i) selection.KeepAxis();
  selection.IndexAxis(call.tensor(1));
  return selection;
}

Tensor Take(const OpCall& call) {
  const std::optional<int64_t> axis = call.option<int64_t>(2);
  const Tensor x = axis ? call.tensor(0) : Flattened(call.graph, call.tensor(0));
  return ChooseAlong(call, x, axis.value_or(0), /*writes=*/false).Read(call.keeps_scalars);
}

Tensor IndexAdd(const OpCall& call) {
  CheckAssignable(call.graph, call.tensor(0).dtype, call.operand(2));
  const Selection selection =
      ChooseAlong(call, call.tensor(0), call.option<int64_t>(3).value_or(0), /*writes=*/true);
  selection.Add(ValuesFor(call, selection.Shape().size()));
  return call.tensor(0);
}

Tensor TakeAlongAxis(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const Tensor& indices = call.tensor(1);
  const int axis = NormalizeAxis(call.option<int64_t>(2).value_or(-1), x.layout.rank());
  if (indices.layout.rank() != x.layout.rank()) {
    Fail(SW_INVALID_ARGUMENT, "indices of shape ", ToString(indices.shape()),
         " must have as many axes as the array, of shape ", ToString(x.shape()));
  }
  const Tensor positions = CheckedPositions(call.graph, x, axis, indices);
  const DimSpan lines = DimSpan(x.shape()).first(x.layout.rank() - 1);
  if (std::cmp_equal(axis, lines.size()) &&
      std::ranges::equal(lines, DimSpan(indices.shape()).first(lines.size()))) {
    const std::optional<Tensor> copied = TryGatherOnHost(
        call.graph, x, axis, indices, /*for_each_line=*/true, indices.shape(), call.keeps_scalars);
    if (copied) return *copied;
  }
  return TakeAlong(call.graph, x, positions, axis);
}

// Both ops on windows have these arguments in the same places.
AxisWindow WindowOf(const OpCall& call) {
  return {.axis = NormalizeAxis(call.option<int64_t>(3).value_or(0), call.tensor(0).layout.rank()),
          .start = call.operand(1),
          .wraps = call.option<bool>(4).value_or(false)};
}

Tensor TakeWindow(const OpCall& call) {
  AxisWindow window = WindowOf(call);
  window.size = call.get<int64_t>(2);
  return ReadWindow(call.graph, call.tensor(0), window);
}

Tensor PutWindow(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  AxisWindow window = WindowOf(call);
  const Tensor values = ValuesFor(call, x.layout.rank());
  const size_t from_end = x.layout.rank() - window.axis;
  const size_t rank = values.layout.rank();
  window.size = from_end <= rank ? values.shape()[rank - from_end] : 1;
  WriteWindow(call.graph, x, window, values);
  return x;
}

constexpr Parameter kValues = {"values", SW_PARAMETER_OPERAND};

void AddWindowOps(std::vector<Op>& ops) {
  constexpr Parameter kStart = {"start", SW_PARAMETER_OPERAND};
  constexpr Parameter kAxis = {"axis", SW_PARAMETER_INTEGER, "0"};
  constexpr Parameter kWrap = {"wrap", SW_PARAMETER_BOOL, "False"};
  ops.push_back(Moving(
      {.name = "take_window",
       .summary = "A copy of size elements along an axis from start, which is an integer or an "
                  "integer array of rank 0. They must lie within the axis, unless wrap lets them "
                  "go round it.",
       .parameters = {kArrayParameter, kStart, {"size", SW_PARAMETER_INTEGER}, kAxis, kWrap},
       .build = TakeWindow,
       .is_guard = true}));
  ops.push_back(Moving(
      {"put_window",
       "Writes values, in place, to the elements that take_window would give, and returns x. The "
       "size is the values' extent along the axis, or 1 if they lack it; along the other axes they "
       "are broadcast.",
       {kArrayParameter, kStart, kValues, kAxis, kWrap},
       PutWindow,
       Op::Kind::kInPlace}));
}

}  // namespace

void AddIndexingOps(std::vector<Op>& ops) {
  AddWindowOps(ops);
  constexpr Parameter kIndexArray = {"indices", SW_PARAMETER_ARRAY};
  constexpr Parameter kIndices = {"indices", SW_PARAMETER_INDICES};
  ops.push_back(Moving(
      {.name = "index",
       .summary =
           "A copy of the elements that a list of indices chooses. Each is an integer array, a "
           "boolean mask, or None, which takes a whole axis as : does and adds none. With a mask, "
           "the shape depends on its values.",
       .parameters = {kArrayParameter, kIndices},
       .build = Index,
       .measure = MeasureMasks,
       .masking = Op::Masking::kIndexes}));
  ops.push_back(
      Moving({.name = "index_put",
              .summary = "Writes values, in place, to the elements that index would give, and "
                         "returns x. As there, None takes a whole axis. "
                         "Of several values for one element, the last stays.",
              .parameters = {kArrayParameter, kIndices, kValues},
              .build = IndexPut,
              .kind = Op::Kind::kInPlace,
              .measure = MeasurePut,
              .masking = Op::Masking::kIndexes}));
  ops.push_back(
      {"index_add",
       "Adds values, in place, to the elements that take would give, and returns x. Repeated "
       "indices all count, and the sums have the same bits on every run. It is "
       "NumPy's add.at and PyTorch's index_add_.",
       {kArrayParameter, kIndexArray, kValues, {"axis", SW_PARAMETER_INTEGER, "0"}},
       IndexAdd,
       Op::Kind::kInPlace});
  ops.push_back(
      Moving({"take",
              "The elements at the indices along an axis; without one, of the flattened array.",
              {kArrayParameter, kIndexArray, {"axis", SW_PARAMETER_INTEGER, "None"}},
              Take}));
  ops.push_back(Moving({"take_along_axis",
                        "From each line of x along an axis, the elements at that line's indices.",
                        {kArrayParameter, kIndexArray, {"axis", SW_PARAMETER_INTEGER, "-1"}},
                        TakeAlongAxis}));
}

}  // namespace sw
