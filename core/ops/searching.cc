// The ops that look for elements, and repeat, which looks for the source of each of its results.

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/select/compaction.h"
#include "core/algorithms/select/gather_host.h"
#include "core/algorithms/select/selection.h"
#include "core/algorithms/sort/sort.h"
#include "core/algorithms/tensors.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "stridewise/view.h"

namespace sw {
namespace {

Tensors MeasureNonzero(const OpCall& call) {
  if (call.tensor(0).layout.rank() == 0)
    Fail(SW_INVALID_ARGUMENT, "not defined for an array of rank 0");
  const Marks marks = Mark(call.graph, call.tensor(0));
  return {CountOf(call.graph, marks), marks.flags, marks.running};
}

Tensors Nonzero(const OpCall& call) {
  const Tensor positions =
      PositionsOf(call.graph, {call.measured[0], call.measured[1]}, call.counts[0]);
  return Unravel(call.graph, positions, call.tensor(0).shape());
}

// The first two arguments in one dtype, which is a wider one if an integer does not fit the
// array's.
std::array<Tensor, 2> Comparable(const OpCall& call) {
  const std::array operands = {call.operand(0), call.operand(1)};
  DType dtype = ResultType(operands, call.graph.device());
  for (const Operand& operand : operands) {
    const auto* scalar = std::get_if<Scalar>(&operand);
    if (scalar == nullptr || Fits(*scalar, dtype)) continue;
    dtype = Promote(dtype, ResultType({&operand, 1}, call.graph.device()), call.graph.device());
  }
  const auto convert = [&](const Operand& operand) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    return tensor != nullptr ? Converted(call.graph, *tensor, dtype)
                             : Materialize(call.graph, operand, dtype);
  };
  return {convert(operands[0]), convert(operands[1])};
}

Tensor SearchSortedOp(const OpCall& call) {
  auto [sorted, values] = Comparable(call);
  if (sorted.layout.rank() != 1) {
    Fail(SW_INVALID_ARGUMENT, "x1 must have one axis, not shape ", ToString(sorted.shape()));
  }
  const std::string side = call.option<std::string>(2).value_or("left");
  if (side != "left" && side != "right") {
    Fail(SW_INVALID_ARGUMENT, "side must be 'left' or 'right', not '", side, "'");
  }
  if (call.option<Operand>(3)) {
    const Tensor& sorter = call.tensor(3);
    if (sorter.shape() != sorted.shape()) {
      Fail(SW_INVALID_ARGUMENT, "the sorter has shape ", ToString(sorter.shape()), " but x1 has ",
           ToString(sorted.shape()));
    }
    sorted = Pick(call.graph, sorted, CheckedPositions(call.graph, sorted, 0, sorter));
  }
  return SearchSorted(call.graph, sorted, values, side == "right");
}

// No dtype holds both a signed integer and a uint64, but their bits can be compared.
bool MixesSigns(const OpCall& call) {
  const auto* a = std::get_if<Tensor>(&call.operand(0));
  const auto* b = std::get_if<Tensor>(&call.operand(1));
  return a != nullptr && b != nullptr && IsInteger(a->dtype) && IsInteger(b->dtype) &&
         !IsInteger(Promote(a->dtype, b->dtype, call.graph.device()));
}

// The member that each value may equal; or if the members are few, a column of them all.
Tensor CandidatesFor(Graph& graph, const Tensor& values, const Tensor& members) {
  constexpr int64_t kMostToCompare = 48;
  const int64_t count = members.layout.count();
  if (count <= kMostToCompare) return Reshaped(graph, members, {count, 1});
  const Tensor sorted = Sort(graph, members, 0);
  // The last element is the candidate for whatever exceeds all the others.
  return Pick(graph, sorted, SearchSorted(graph, Sliced(sorted, 0, 0, count - 1), values, false));
}

Tensor IsIn(const OpCall& call) {
  Graph& graph = call.graph;
  const bool mixes_signs = MixesSigns(call);
  const auto as_bits = [&](size_t i) { return Converted(graph, call.tensor(i), DType::kInt64); };
  const auto [values, members] =
      mixes_signs ? std::array{as_bits(0), as_bits(1)} : Comparable(call);
  const bool inverts = call.option<bool>(2).value_or(false);
  const int64_t count = members.layout.count();
  if (count == 0) return Filled(graph, values.shape(), DType::kBool, inverts);
  const Tensor flat = Flattened(graph, values);
  const Tensor candidates = CandidatesFor(graph, flat, Flattened(graph, members));
  const DType type = flat.dtype == DType::kBool ? DType::kUint32 : flat.dtype;
  const ElementFunction same = [](E x) { return x[0] == x[1]; };
  const ElementFunction same_natural = [](E x) { return (x[0] == x[1]) & (x[0] >= x[0].Like(0)); };
  Tensor found =
      Compute(graph, DType::kBool, type, {flat, candidates}, mixes_signs ? same_natural : same);
  if (found.layout.rank() > 1) {
    found = graph.Reduce(DType::kBool, AsIs(found), 0b01, {ir::Op::kMax});
  }
  if (inverts)
    found = Compute(graph, DType::kBool, DType::kBool, {found}, [](E x) { return ~x[0]; });
  return Reshaped(graph, found, values.shape());
}

// The array that repeat works on, and its axis.
std::pair<Tensor, int> Repeated(const OpCall& call) {
  const Tensor& x = call.tensor(0);
  const std::optional<int64_t> axis = call.option<int64_t>(2);
  if (!axis) return {Flattened(call.graph, x), 0};
  return {x, NormalizeAxis(*axis, x.layout.rank())};
}

// The counts are the total, the least and the greatest. Then comes where each element's run ends.
Tensors MeasureRepeats(const OpCall& call) {
  Graph& graph = call.graph;
  const DType given = ResultType({&call.operand(1), 1}, graph.device());
  if (!IsInteger(given)) Fail(SW_WRONG_TYPE, "repeats must be integers, not ", Name(given));
  const auto* repeats = std::get_if<Tensor>(&call.operand(1));
  if (repeats == nullptr) return {};
  const auto [x, axis] = Repeated(call);
  const int64_t length = x.shape()[axis];
  const DType type = graph.device().DefaultInteger();
  // A copy, so that the counts describe the runs whatever happens to the argument.
  const Tensor each = graph.Copy(Converted(graph, *repeats, type), {{length}, {1}});
  const Tensor ends = Scan(graph, each, 0, ir::Op::kAdd, type);
  const Tensor counts = Filled(graph, {3}, type, false);
  if (length > 0) {
    graph.Assign(Sliced(counts, 0, 0, 1), Sliced(ends, 0, length - 1, length));
    graph.Assign(Sliced(counts, 0, 1, 2), graph.Reduce(type, {each, type}, 1, {ir::Op::kMin}));
    graph.Assign(Sliced(counts, 0, 2, 3), graph.Reduce(type, {each, type}, 1, {ir::Op::kMax}));
  }
  return {counts, ends};
}

void CheckRepeats(int64_t least, int64_t greatest, int64_t length, const DeviceTraits& device) {
  if (least < 0) Fail(SW_INVALID_ARGUMENT, "cannot repeat an element ", least, " times");
  if (length > 0 && std::cmp_greater(greatest, MaxOf(device.DefaultInteger()) / length)) {
    Fail(SW_OVERFLOW, "repeating ", length, " elements up to ", greatest, " times is too much");
  }
}

// `ends` holds where each element's run ends, and `count` is the last of them.
Tensor RepeatUpTo(Graph& graph, const Tensor& x, int axis, const Tensor& ends, int64_t count) {
  Dims shape = x.shape();
  shape[axis] = count;
  CheckShape(shape, ItemSize(x.dtype));
  const Tensor sources = HasHostScatters(graph.device()) && count > 0
                             ? RunOfEachOnHost(graph, ends, count)
                             : SearchSorted(graph, ends, graph.Iota(count), true);
  const std::optional<Tensor> copied =
      TryGatherOnHost(graph, x, axis, sources, /*for_each_line=*/false, shape, /*is_fused=*/false);
  return copied ? *copied : Pick(graph, x, sources, axis);
}

Tensor Repeat(const OpCall& call) {
  Graph& graph = call.graph;
  auto [x, axis] = Repeated(call);
  Dims shape = x.shape();
  if (!call.counts.empty()) {
    CheckRepeats(call.counts[1], call.counts[2], shape[axis], graph.device());
    return RepeatUpTo(graph, x, axis, call.measured[0], call.counts[0]);
  }
  const auto scalar = std::get<Scalar>(InputAs(call.operand(1), DType::kInt64).source);
  const auto times = static_cast<int64_t>(ToBits(scalar, DType::kInt64));
  CheckRepeats(times, times, shape[axis], graph.device());
  shape[axis] *= times;
  if (x.layout.rank() == SW_MAX_RANK) {  // which leaves no room for the axis of repeats
    const Dims outer(x.shape().begin(), x.shape().begin() + axis + 1);
    const Dims inner(x.shape().begin() + axis + 1, x.shape().end());
    x = Reshaped(graph, x, {ElementCount(outer), ElementCount(inner)});
    axis = 0;
  }
  x.layout.shape.insert(x.layout.shape.begin() + axis + 1, times);
  x.layout.strides.insert(x.layout.strides.begin() + axis + 1, 0);
  CheckShape(x.shape(), ItemSize(x.dtype));
  return Reshaped(graph, graph.Copy(x, Layout::RowMajor(x.shape())), shape);
}

}  // namespace

void AddSearchingOps(std::vector<Op>& ops) {
  ops.push_back({.name = "nonzero",
                 .summary =
                     "For each axis, the indices of the nonzero elements, in row-major order. "
                     "Their shape depends on the values.",
                 .parameters = {kArrayParameter},
                 .build = Nonzero,
                 .measure = MeasureNonzero,
                 .has_any_number_of_results = true});
  ops.push_back(
      {"searchsorted",
       "Where each of x2 would go in the ascending vector x1: before its equals, or after "
       "them if side is 'right'. A sorter holds the indices that put x1 in order.",
       {{"x1", SW_PARAMETER_ARRAY},
        {"x2", SW_PARAMETER_OPERAND},
        {"side", SW_PARAMETER_STRING, "'left'"},
        {"sorter", SW_PARAMETER_ARRAY, "None"}},
       SearchSortedOp});
  ops.push_back({"isin",
                 "Whether each element of x1 equals some element of x2; with invert, none.",
                 {{"x1", SW_PARAMETER_OPERAND},
                  {"x2", SW_PARAMETER_OPERAND},
                  {"invert", SW_PARAMETER_BOOL, "False"}},
                 IsIn});
  ops.push_back(
      Moving({.name = "repeat",
              .summary = "Repeats each element along an axis; without one, of the flattened array. "
                         "If repeats is an array, the shape depends on its values.",
              .parameters = {kArrayParameter,
                             {"repeats", SW_PARAMETER_OPERAND},
                             {"axis", SW_PARAMETER_INTEGER, "None"}},
              .build = Repeat,
              .measure = MeasureRepeats}));
}

}  // namespace sw
