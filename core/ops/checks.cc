#include "core/ops/checks.h"

#include "core/ops/arrays.h"
#include "core/ops/samples.h"

namespace sw {
namespace {

Tensor Checked(const OpCall& call) {
  if (call.tensor(1).dtype != DType::kBool) Fail(SW_WRONG_TYPE, "the condition must be of bools");
  Require(call.graph, call.tensor(1), call.get<std::string>(2));
  const Tensor& x = call.tensor(0);
  return call.graph.Copy(x, NewLayout(x.shape()));
}

}  // namespace

void Require(Graph& graph, const Tensor& condition, std::string message) {
  const Tensor faults = Compute(graph, DType::kBool, {AsIs(condition)}, [](E x) { return ~x[0]; });
  RefuseOnDevice(graph, faults, {std::move(message)});
}

void AddCheckOps(std::vector<Op>& ops) {
  ops.push_back(
      {"checked",
       "A copy of x, or an invalid-argument error with the message unless all of the condition "
       "is true. The device makes the test, so it can be fused and exported.",
       {kArrayParameter, {"condition", SW_PARAMETER_ARRAY}, {"message", SW_PARAMETER_STRING}},
       Checked});
}

}  // namespace sw
