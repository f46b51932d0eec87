#include "cuda/recording.h"

#include <algorithm>
#include <cstring>

#include "cuda/memory.h"

namespace sw::cuda {
namespace {

constexpr size_t kMostInstantiations = 4;

}  // namespace

Recording::Recording(const Device& device, const sw_recording_source& source)
    : context_(device.context()) {
  if (source.dispatch_count == 1) {
    throw Error(SW_UNSUPPORTED, "a graph of one kernel would save no call");
  }
  for (const sw_recorded_dispatch* given : std::span(source.dispatches, source.dispatch_count)) {
    const Executable& executable = Executable::Of(given->executable);
    const uint32_t bindings = executable.binding_count();
    dispatches_.push_back({.executable = &executable,
                           .grid = std::to_array(given->workgroup_count),
                           .first = parameters_.size(),
                           .bindings = {given->bindings, given->bindings + bindings},
                           .fields = {given->fields, given->fields + given->field_count}});
    const auto* constants = static_cast<const uint64_t*>(given->constants);
    parameters_.resize(parameters_.size() + bindings);
    parameters_.insert(parameters_.end(), constants,
                       constants + (executable.parameter_count() - bindings));
  }
}

void Recording::Replay(const sw_replay_command& replay, Stream stream) {
  const std::scoped_lock lock(mutex_);
  Bind(replay);
  auto chosen = std::ranges::find(instantiations_, parameters_, &Instantiation::parameters);
  if (chosen == instantiations_.end()) {
    if (instantiations_.size() < kMostInstantiations) instantiations_.push_back(Instantiate());
    chosen = std::prev(instantiations_.end());
    Update(*chosen);
  }
  instantiations_.splice(instantiations_.begin(), instantiations_, chosen);
  SW_CUDA_CALL(context_.api, cuGraphLaunch, chosen->executable.get(), stream);
}

void Recording::Bind(const sw_replay_command& replay) {
  for (const Dispatch& dispatch : dispatches_) {
    uint64_t* next = parameters_.data() + dispatch.first;
    for (const sw_recorded_binding& part : dispatch.bindings) {
      const sw_binding& entry = replay.table[part.entry];
      *next++ = Memory::AddressOf(entry.memory, entry.offset + part.offset);
    }
    for (const auto& [value, offset, size] : dispatch.fields) {
      std::memcpy(reinterpret_cast<std::byte*>(next) + offset, &replay.values[value], size);
    }
  }
}

KernelLaunch Recording::LaunchOf(const Dispatch& dispatch) {
  return dispatch.executable->LaunchOf(dispatch.grid, dispatch.PartOf(parameters_), pointers_);
}

Recording::Instantiation Recording::Instantiate() {
  const Api& api = context_.api;
  Instantiation made{.graph = decltype(made.graph)(context_),
                     .executable = decltype(made.executable)(context_),
                     .parameters = parameters_};
  SW_CUDA_CALL(api, cuGraphCreate, made.graph.out(), 0);
  for (const Dispatch& dispatch : dispatches_) {
    const KernelLaunch launch = LaunchOf(dispatch);
    const GraphNode* previous = made.nodes.empty() ? nullptr : &made.nodes.back();
    GraphNode node = nullptr;
    SW_CUDA_CALL(api, cuGraphAddKernelNode, &node, made.graph.get(), previous,
                 previous == nullptr ? 0 : 1, &launch);
    made.nodes.push_back(node);
  }
  SW_CUDA_CALL(api, cuGraphInstantiateWithFlags, made.executable.out(), made.graph.get(), 0);
  return made;
}

void Recording::Update(Instantiation& instantiation) {
  for (size_t i = 0; i < dispatches_.size(); ++i) {
    const std::span<uint64_t> wanted = dispatches_[i].PartOf(parameters_);
    const std::span<uint64_t> held = dispatches_[i].PartOf(instantiation.parameters);
    if (std::ranges::equal(wanted, held)) continue;
    const KernelLaunch launch = LaunchOf(dispatches_[i]);
    SW_CUDA_CALL(context_.api, cuGraphExecKernelNodeSetParams, instantiation.executable.get(),
                 instantiation.nodes[i], &launch);
    std::ranges::copy(wanted, held.begin());
  }
}

}  // namespace sw::cuda
