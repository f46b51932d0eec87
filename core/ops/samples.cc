#include "core/ops/samples.h"

#include "core/algorithms/tensors.h"
#include "core/device/traits.h"

namespace sw {

void CheckWeights(const Tensor& weights, const Tensor& x) {
  if (weights.shape() != x.shape()) {
    Fail(SW_INVALID_ARGUMENT, "the weights have shape ", ToString(weights.shape()), " but x has ",
         ToString(x.shape()));
  }
}

void CheckOrdered(DType dtype) {
  if (IsComplex(dtype)) {
    Fail(SW_WRONG_TYPE, Name(dtype), " numbers have no order; take real or abs first");
  }
}

void RefuseOnDevice(Graph& graph, const Tensor& faults, std::vector<std::string> messages) {
  if (faults.layout.count() == 0) return;
  const DType type = graph.device().DefaultInteger();
  const Tensor all = Flattened(graph, faults);
  const Tensor worst = faults.layout.count() == 1
                           ? Compute(graph, type, type, {all}, nullptr)
                           : graph.Reduce(type, {all, type}, 1, {ir::Op::kMax});
  graph.Add(Check{Reshaped(graph, worst, {}), [messages = std::move(messages)](int64_t fault) {
                    return Error(SW_INVALID_ARGUMENT, messages.at(fault - 1));
                  }});
}

}  // namespace sw
