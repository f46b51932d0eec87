// For an algorithm that takes several host routines, all with the same arguments and bindings.
#pragma once

#include <vector>

#include "core/compiler/codegen/host_routine.h"

namespace sw {

// The step may read and write each of the tensors, which are dense temporaries.
template <typename Arguments>
void AddHostStep(Graph& graph, HostFunction<Arguments> step, const Arguments& arguments,
                 const std::vector<Tensor>& tensors, int64_t groups, double cost) {
  std::vector<Dispatch::Binding> bindings;
  bindings.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    bindings.push_back({tensor.storage, SW_ACCESS_READ | SW_ACCESS_WRITE});
  }
  graph.Add(Routine{tensors, tensors, [=](std::span<const Storage>) {
                      return HostRoutine(step, arguments, bindings, groups, cost);
                    }});
}

}  // namespace sw
