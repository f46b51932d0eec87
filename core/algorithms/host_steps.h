// Adds host routines (host_routine.h) over whole tensors to a graph.
#pragma once

#include <utility>
#include <vector>

#include "core/compiler/codegen/host_routine.h"

namespace sw {

// The routine's bindings are the storages of what it reads, and then of what it writes.
template <typename Arguments>
void AddHostRoutine(Graph& graph, HostFunction<Arguments> function, const Arguments& arguments,
                    std::vector<Tensor> reads, std::vector<Tensor> writes, int64_t groups,
                    double cost) {
  std::vector<Dispatch::Binding> bindings;
  bindings.reserve(reads.size() + writes.size());
  for (const Tensor& tensor : reads) bindings.push_back({tensor.storage, SW_ACCESS_READ});
  for (const Tensor& tensor : writes) bindings.push_back({tensor.storage, SW_ACCESS_WRITE});
  graph.Add(Routine{std::move(reads), std::move(writes), [=](std::span<const Storage>) {
                      return HostRoutine(function, arguments, bindings, groups, cost);
                    }});
}

// For an algorithm that takes several routines, all with the same arguments and bindings. The step
// may read and write each of the tensors.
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
