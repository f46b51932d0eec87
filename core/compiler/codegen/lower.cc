#include "absl/strings/str_join.h"
#include "core/base/log.h"
#include "core/compiler/codegen/clamp_indexes.h"
#include "core/compiler/codegen/compile.h"
#include "core/compiler/codegen/emit.h"
#include "core/compiler/codegen/line_routine.h"
#include "core/compiler/codegen/offload/product.h"
#include "core/compiler/codegen/product/product.h"
#include "core/compiler/fusion/repeats.h"
#include "core/compiler/schedule/inner_loops.h"
#include "core/compiler/schedule/merge.h"
#include "core/compiler/schedule/product_shapes.h"
#include "core/compiler/schedule/split.h"
#include "core/compiler/schedule/split_guards.h"
#include "core/compiler/schedule/vectors.h"
#include "core/device/device.h"

namespace sw {
namespace {

std::string NameOf(const LoopNest& nest) {
  return nest.ops.empty() ? "copy" : absl::StrJoin(nest.ops, ", ");
}

void LowerNest(const DeviceTraits& device, Graph& graph, LoopNest nest,
               const std::function<void(Dispatch)>& on_dispatch);

// Returns the nest that must follow, if there is one.
std::optional<LoopNest> LowerProduct(Graph& graph, LoopNest nest,
                                     const std::function<void(Dispatch)>& on_dispatch) {
  const ProductAxes axes = ArrangeProduct(nest);
  if (std::optional<OffloadedProduct> taken = TryOffloadProduct(nest, axes, graph)) {
    for (LoopNest& map : taken->before)
      LowerNest(graph.device(), graph, std::move(map), on_dispatch);
    on_dispatch(std::move(taken->dispatch));
    return std::move(taken->after);
  }
  Dump("schedule", [&] { return ToText(nest) + "a product in tiles\n"; });
  std::string name = NameOf(nest);
  auto [dispatch, after] = (graph.device().is_host() ? LowerProductForHost : LowerProductForGpu)(
      std::move(nest), axes, graph);
  dispatch.name = std::move(name);
  on_dispatch(std::move(dispatch));
  return std::move(after);
}

void LowerNest(const DeviceTraits& device, Graph& graph, LoopNest nest,
               const std::function<void(Dispatch)>& on_dispatch) {
  if (nest.is_product()) {
    std::optional<LoopNest> after = LowerProduct(graph, std::move(nest), on_dispatch);
    if (after) LowerNest(device, graph, *std::move(after), on_dispatch);
    return;
  }
  UnrollFewRows(nest, graph);
  Simplify(nest);
  if (std::optional<LoopNest> tail = SplitOffTail(nest, device)) {
    LowerNest(device, graph, *std::move(tail), on_dispatch);
  }
  Schedule schedule = ScheduleNest(nest, graph.storages(), device);
  Dump("schedule", [&] { return ToText(nest) + ToText(schedule); });
  for (LoopNest& copy : PackOperands(nest, schedule, graph)) {
    LowerNest(device, graph, std::move(copy), on_dispatch);
  }
  auto [before, after] = SplitReduction(nest, schedule, graph);
  if (before) LowerNest(device, graph, *std::move(before), on_dispatch);

  std::string name = NameOf(nest);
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
  for (Stage& stage : stages) {
    if (auto* nest = std::get_if<LoopNest>(&stage)) DemoteUnlessTiled(*nest, graph);
  }
  stages = MergeStages(graph, results, std::move(stages), LimitsFor(device));
  std::list<Node> routines;
  stages = FuseIntoLineRoutines(graph, results, std::move(stages), LimitsFor(device), routines);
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
