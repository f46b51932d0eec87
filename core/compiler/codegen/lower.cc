#include "absl/strings/str_join.h"
#include "core/base/log.h"
#include "core/compiler/codegen/clamp_indexes.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/codegen/emit.h"
#include "core/compiler/fusion/repeats.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/merge.h"
#include "core/compiler/schedule/split.h"
#include "core/compiler/schedule/split_guards.h"
#include "core/device/device.h"

namespace sw {
namespace {

void LowerNest(const DeviceTraits& device, Graph& graph, LoopNest nest,
               const std::function<void(Dispatch)>& on_dispatch) {
  Simplify(nest);
  Schedule schedule = ScheduleNest(nest, graph.storages(), device);
  Dump("schedule", [&] { return ToText(nest) + ToText(schedule); });
  for (LoopNest& copy : PackOperands(nest, schedule, graph)) {
    LowerNest(device, graph, std::move(copy), on_dispatch);
  }
  auto [before, after] = SplitReduction(nest, schedule, graph);
  if (before) LowerNest(device, graph, *std::move(before), on_dispatch);

  std::string name = nest.ops.empty() ? "copy" : absl::StrJoin(nest.ops, ", ");
  Dispatch dispatch = EmitKernel(graph, std::move(nest), std::move(schedule));
  dispatch.name = std::move(name);
  on_dispatch(std::move(dispatch));
  if (after) LowerNest(device, graph, *std::move(after), on_dispatch);
}

}  // namespace

void LowerGraph(const Device& device, Graph& graph, std::span<const Operand> results,
                const std::function<void(Dispatch)>& on_dispatch,
                const std::function<void(const Node&)>& on_node) {
  const auto add = [&](Dispatch dispatch) {
    if (!dispatch.load && !dispatch.shared && device.traits().speculates_loads()) {
      SetIndexBounds(dispatch, ClampIndexes(dispatch), graph.storages());
    }
    if (!dispatch.load) Dump("ir", [&] { return ir::ToText(dispatch.kernel()); });
    on_dispatch(std::move(dispatch));
  };
  graph.ResolveReferences();
  Dump("graph", [&] { return ToText(graph, results); });
  std::vector<Stage> stages = Fuse(graph, results, LimitsFor(device));
  Dump("fused", [&] { return ToText(stages); });
  stages = MergeStages(graph, results, std::move(stages), LimitsFor(device));
  Dump("merged", [&] { return ToText(stages); });
  MarkVariableNumbers(stages);
  for (Stage& stage : stages) {
    if (auto* nest = std::get_if<LoopNest>(&stage)) {
      std::vector<LoopNest> parts = SplitAtGuards(*nest, graph.device());
      for (LoopNest& part : parts.empty() ? std::span(nest, 1) : std::span(parts)) {
        LowerNest(graph.device(), graph, std::move(part), add);
      }
    } else if (const Node* node = std::get<const Node*>(stage); node->routine) {
      Dispatch dispatch = node->routine->make(graph.storages());
      if (dispatch.name.empty()) dispatch.name = node->op;
      add(std::move(dispatch));
    } else {
      on_node(*node);
    }
  }
}

}  // namespace sw
