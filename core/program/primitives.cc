#include "core/program/primitives.h"

#include <algorithm>

#include "core/program/dynamic_view.h"
#include "core/program/program.h"
#include "core/program/reinterpret.h"
#include "core/program/size_arithmetic.h"

namespace sw::program {
namespace {

Layout SelectAlong(const Layout& layout, int64_t given_axis, int64_t index) {
  const int axis = NormalizeAxis(given_axis, layout.rank());
  const int64_t extent = layout.shape[axis];
  if (index < -extent || index >= extent) {
    Fail(SW_OUT_OF_RANGE, "index ", index, " is outside axis ", axis, ", of length ", extent);
  }
  const int64_t start = index < 0 ? index + extent : index;
  Layout result = Slice(layout, axis, start, start + 1, 1);
  result.shape.erase(result.shape.begin() + axis);
  result.strides.erase(result.strides.begin() + axis);
  return result;
}

// The integers among the arguments after the array, in their order.
Dims NumbersOf(const OpCall& call) {
  if (const auto* list = std::get_if<Dims>(&call.arguments[1])) return *list;
  Dims numbers;
  for (size_t i = 1; i < call.arguments.size(); ++i) numbers.push_back(call.get<int64_t>(i));
  return numbers;
}

Op ViewOp(const char* name, ViewChange::Kind kind, std::vector<sw::Parameter> parameters) {
  const auto build = [kind](const OpCall& call) {
    const Tensor& x = call.tensor(0);
    Tensor result = x.WithLayout(ViewChange{kind, NumbersOf(call)}.Apply(x.layout));
    CheckShape(result.shape(), ItemSize(result.dtype));
    result.read_only = x.read_only || AddsElements(x.layout, result.layout);
    return result;
  };
  return {.name = name,
          .summary = "",
          .parameters = std::move(parameters),
          .build = build,
          .is_guard = kind == ViewChange::Kind::kReshape};
}

Tensor AllocateArray(const OpCall& call) {
  CheckShape(call.get<Dims>(0), ItemSize(call.get<DType>(1)));
  return call.graph.Temporary(call.get<DType>(1), Layout::RowMajor(call.get<Dims>(0)));
}

Operand AsValue(const OpCall& call) {
  const Operand& number = call.operand(0);
  return SizeIn(number) ? number : AsRuntimeFloat(call.graph, std::get<Scalar>(number));
}

Operand ExtentAlong(const OpCall& call) {
  const Dims& shape = call.tensor(0).shape();
  return Scalar(shape[NormalizeAxis(call.get<int64_t>(1), shape.size())]);
}

Tensors ExpectShape(const OpCall& call) {
  const Dims& shape = call.tensor(0).shape();
  const auto fits = [](int64_t extent, int64_t wanted) { return wanted < 0 || extent == wanted; };
  if (!std::ranges::equal(shape, call.get<Dims>(1), fits)) {
    Fail(SW_INVALID_ARGUMENT, "the program has relied on an array's shape being ",
         ShapeText(call.get<Dims>(1)), ", but it is ", ToString(shape));
  }
  return {};
}

Tensors ExpectEqual(const OpCall& call) {
  if (call.get<int64_t>(0) != call.get<int64_t>(1)) {
    Fail(SW_INVALID_ARGUMENT, "the program has relied on two sizes being equal, but they are ",
         call.get<int64_t>(0), " and ", call.get<int64_t>(1));
  }
  return {};
}

Tensors ExpectDisjoint(const OpCall& call) {
  if (MayOverlap(call.graph, call.tensor(0), call.tensor(1))) {
    Fail(SW_INVALID_STATE, "an array that is written between two uses of a mask may share memory ",
         "with the mask, or with what that is computed from. Use a copy of the mask");
  }
  return {};
}

Op Guard(const char* name, std::vector<sw::Parameter> parameters, Tensors (*build)(const OpCall&)) {
  return {.name = name,
          .summary = "",
          .parameters = std::move(parameters),
          .build = build,
          .has_any_number_of_results = true,
          .is_guard = true};
}

}  // namespace

Layout ViewChange::Apply(const Layout& layout) const {
  switch (kind) {
    case Kind::kSlice: return Slice(layout, numbers[0], numbers[1], numbers[2], numbers[3]);
    case Kind::kSelect: return SelectAlong(layout, numbers[0], numbers[1]);
    case Kind::kTranspose: return Permute(layout, numbers);
    case Kind::kReshape: return Reshape(layout, numbers);
    default: return Broadcast(layout, numbers);
  }
}

const Op& ViewChange::op() const { return PrimitiveOps()[static_cast<size_t>(kind)]; }

std::span<const Op> PrimitiveOps() {
  using enum ViewChange::Kind;
  constexpr sw::Parameter kArray = {"x", SW_PARAMETER_ARRAY};
  constexpr sw::Parameter kOperand = {"x", SW_PARAMETER_OPERAND};
  constexpr sw::Parameter kAxis = {"axis", SW_PARAMETER_INTEGER};
  constexpr sw::Parameter kShape = {"shape", SW_PARAMETER_INTEGERS};
  constexpr sw::Parameter kIndices = {"indices", SW_PARAMETER_INDICES};
  // They are never destroyed, since a program may outlive static objects.
  static const auto* const ops = new std::vector<Op>{
      ViewOp("view.slice", kSlice,
             {kArray,
              kAxis,
              {"start", SW_PARAMETER_INTEGER},
              {"stop", SW_PARAMETER_INTEGER},
              {"step", SW_PARAMETER_INTEGER}}),
      ViewOp("view.transpose", kTranspose, {kArray, {"axes", SW_PARAMETER_INTEGERS}}),
      ViewOp("view.reshape", kReshape, {kArray, kShape}),
      ViewOp("view.broadcast", kBroadcast, {kArray, kShape}),
      ViewOp("view.select", kSelect, {kArray, kAxis, {"index", SW_PARAMETER_INTEGER}}),
      {"allocate", "", {kShape, {"dtype", SW_PARAMETER_DTYPE}}, AllocateArray},
      {"snapshot",
       "",
       {kOperand},
       [](const OpCall& call) { return Snapshot(call.graph, call.operand(0)); }},
      {"assign", "", {kOperand}, [](const OpCall& call) { return call.operand(0); }},
      {"number", "", {{"x", SW_PARAMETER_NUMBER}}, AsValue},
      {"extent", "", {kArray, kAxis}, ExtentAlong},
      Guard("expect_shape", {kArray, kShape}, ExpectShape),
      Guard("expect_equal", {{"a", SW_PARAMETER_INTEGER}, {"b", SW_PARAMETER_INTEGER}},
            ExpectEqual),
      Guard("expect_disjoint", {{"a", SW_PARAMETER_ARRAY}, {"b", SW_PARAMETER_ARRAY}},
            ExpectDisjoint),
      {"view.index", "", {kArray, kIndices}, PinnedView},
      Guard("view.indices", {kArray, kIndices}, CheckedIndices),
      {.name = "view.dtype",
       .summary = "",
       .parameters = {kArray, {"dtype", SW_PARAMETER_DTYPE}},
       .build = ReinterpretedView,
       .copies_if_it_must = true,  // It never does, but its result may have a storage of its own.
       .is_guard = true}};
  return *ops;
}

}  // namespace sw::program
