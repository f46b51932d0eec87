// A recording as CUDA graphs: a chain of kernel nodes, which one call launches.
//
// A graph holds its kernels' parameters, and the pool gives the calls of a loop a few sets of
// addresses in turn. So a recording keeps a graph for each of its last few sets. For any other set
// it rewrites the nodes that differ in the graph that was used longest ago, which leaves that
// graph's earlier launches as they were.
#pragma once

#include <list>
#include <mutex>
#include <vector>

#include "cuda/executable.h"

namespace sw::cuda {

class Recording {
 public:
  Recording(const Device& device, const sw_recording_source& source);

  static Recording& Of(sw_driver_recording* handle) {
    return *reinterpret_cast<Recording*>(handle);
  }

  // For any thread, on which the device's context must be current.
  void Replay(const sw_replay_command& replay, Stream stream);

 private:
  struct Dispatch {
    const Executable* executable;
    std::array<uint32_t, 3> grid;
    size_t first;  // of its parameters, among those of all dispatches
    std::vector<sw_recorded_binding> bindings;
    std::vector<sw_recorded_field> fields;

    std::span<uint64_t> PartOf(Parameters& all) const {
      return std::span(all).subspan(first, executable->parameter_count());
    }
  };

  struct Instantiation {
    Owned<Graph, &Api::cuGraphDestroy> graph;  // whose nodes name those of the executable one
    Owned<GraphExec, &Api::cuGraphExecDestroy> executable;
    std::vector<GraphNode> nodes;
    Parameters parameters;
  };

  void Bind(const sw_replay_command& replay);
  KernelLaunch LaunchOf(const Dispatch& dispatch);
  Instantiation Instantiate();
  void Update(Instantiation& instantiation);

  const ContextRef& context_;
  std::vector<Dispatch> dispatches_;

  std::mutex mutex_;
  Parameters parameters_;  // of the latest replay
  std::vector<void*> pointers_;
  std::list<Instantiation> instantiations_;  // the latest first
};

}  // namespace sw::cuda
