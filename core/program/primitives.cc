#include "core/program/primitives.h"

namespace sw::program {
namespace {

// They are never destroyed, since a program may outlive static objects.
const Op* Keep(Op op) { return new Op(std::move(op)); }

const Op* MakeViewOp(const char* name, ViewChange::Kind kind) {
  const auto build = [kind](const OpCall& call) {
    const Tensor& x = call.tensor(0);
    Tensor result = x.WithLayout(ViewChange{kind, call.get<Dims>(1)}.Apply(x.layout));
    CheckShape(result.shape(), ItemSize(result.dtype));
    result.read_only = x.read_only || AddsElements(x.layout, result.layout);
    return result;
  };
  return Keep({.name = name,
               .summary = "",
               .parameters = {{"x", SW_PARAMETER_ARRAY}, {"numbers", SW_PARAMETER_INTEGERS}},
               .build = build,
               .checks_strides = kind == ViewChange::Kind::kReshape});
}

}  // namespace

Layout ViewChange::Apply(const Layout& layout) const {
  switch (kind) {
    case Kind::kSlice: return Slice(layout, numbers[0], numbers[1], numbers[2], numbers[3]);
    case Kind::kTranspose: return Permute(layout, numbers);
    case Kind::kReshape: return Reshape(layout, numbers);
    default: return Broadcast(layout, numbers);
  }
}

const Op& ViewChange::op() const {
  static const std::array ops = {
      MakeViewOp("view.slice", Kind::kSlice), MakeViewOp("view.transpose", Kind::kTranspose),
      MakeViewOp("view.reshape", Kind::kReshape), MakeViewOp("view.broadcast", Kind::kBroadcast)};
  return *ops[static_cast<size_t>(kind)];
}

const Op& AllocateOp() {
  static const Op* const op =
      Keep({"allocate",
            "",
            {{"shape", SW_PARAMETER_INTEGERS}, {"dtype", SW_PARAMETER_DTYPE}},
            [](const OpCall& call) {
              return call.graph.Temporary(call.get<DType>(1), Layout::RowMajor(call.get<Dims>(0)));
            }});
  return *op;
}

const Op& SnapshotOp() {
  static const Op* const op =
      Keep({"snapshot", "", {{"x", SW_PARAMETER_OPERAND}}, [](const OpCall& call) {
              return Snapshot(call.graph, call.operand(0));
            }});
  return *op;
}

const Op& AssignOp() {
  static const Op* const op =
      Keep({"assign", "", {{"x", SW_PARAMETER_OPERAND}}, [](const OpCall& call) {
              return call.operand(0);
            }});
  return *op;
}

}  // namespace sw::program
