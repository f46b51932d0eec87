// The ops that give running totals along an axis.

#include <limits>

#include "core/algorithms/scan/scan.h"
#include "core/algorithms/tensors.h"
#include "core/base/error.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/ops/op.h"
#include "core/ops/reductions.h"

namespace sw {
namespace {

Tensor WithInitial(Graph& graph, const Tensor& totals, int axis, const Scalar& initial) {
  Dims shape = totals.shape();
  if (shape[axis] == std::numeric_limits<int64_t>::max()) {
    Fail(SW_INVALID_ARGUMENT, "shape ", ToString(shape), " has no room for the initial value");
  }
  const int64_t length = ++shape[axis];
  CheckShape(shape, ItemSize(totals.dtype));
  Tensor result = graph.Temporary(totals.dtype, Layout::Dense(shape, MemoryOrder(totals.layout)));
  graph.Assign(Sliced(result, axis, 0, 1), Materialize(graph, initial, totals.dtype));
  graph.Assign(Sliced(result, axis, 1, length), totals);
  return result;
}

Tensor Build(const OpCall& call, ir::Op combine) {
  Tensor x = call.tensor(0);
  if (x.layout.rank() == 0) x.layout = {{1}, {1}, x.layout.offset};
  const std::optional<int64_t> named = call.option<int64_t>(1);
  if (!named && x.layout.rank() > 1) {
    Fail(SW_INVALID_ARGUMENT, "an array of shape ", ToString(x.shape()), " needs an axis");
  }
  const int axis = NormalizeAxis(named.value_or(0), x.layout.rank());
  Tensor totals = Scan(call.graph, x, axis, combine, TotalType(call));
  if (!call.option<bool>(3).value_or(false)) return totals;
  return WithInitial(call.graph, totals, axis, int64_t{combine == ir::Op::kMul ? 1 : 0});
}

}  // namespace

void AddCumulativeOps(std::vector<Op>& ops) {
  const auto add = [&](const char* name, const char* summary, ir::Op combine) {
    ops.push_back({name,
                   summary,
                   {{"x", SW_PARAMETER_ARRAY},
                    {"axis", SW_PARAMETER_INTEGER, "None"},
                    {"dtype", SW_PARAMETER_DTYPE, "None"},
                    {"include_initial", SW_PARAMETER_BOOL, "False"}},
                   [combine](const OpCall& call) { return Build(call, combine); }});
  };
  add("cumulative_sum",
      "The running sum along the axis, which only a vector may omit. Integers are summed in 64 "
      "bits.",
      ir::Op::kAdd);
  add("cumulative_prod",
      "The running product along the axis, which only a vector may omit. Integers are multiplied "
      "in 64 bits.",
      ir::Op::kMul);
}

}  // namespace sw
