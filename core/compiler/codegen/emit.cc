#include "core/compiler/codegen/emit.h"

namespace sw {
namespace {

// The nest's running time, in nanoseconds on one CPU core.
double EstimateCost(const LoopNest& nest) {
  constexpr double kPerByte = 0.05;
  constexpr double kPerInstruction = 0.06;
  double per_element = kPerInstruction * nest.cost;
  for (const Access* access : nest.Accesses()) {
    const int64_t bytes = ItemSize(access->dtype) * nest.InnerIterations(access->VaryingAxes());
    per_element += kPerByte * static_cast<double>(bytes);
  }
  return per_element * static_cast<double>(ElementCount(nest.extents));
}

Dispatch EmitGeneric(const GenericNest& generic, std::span<const Storage> storages) {
  if (generic.schedule.holds_rows) return EmitRows(generic, storages);
  if (generic.schedule.cross_axis) {
    return (generic.schedule.is_on_host ? EmitHostTranspose : EmitTranspose)(generic, storages);
  }
  return generic.nest.is_map() ? EmitMap(generic, storages) : EmitReduction(generic, storages);
}

}  // namespace

Dispatch EmitKernel(const Graph& graph, LoopNest nest, Schedule schedule) {
  const int64_t group_count = schedule.group_count();
  const double cost = EstimateCost(nest);
  KernelArguments arguments(graph.storages());
  const GenericNest generic = Generalize(std::move(nest), std::move(schedule), arguments);
  Dispatch dispatch = GenericDispatch(graph.device(), generic, EmitGeneric, arguments);
  dispatch.group_count = group_count;
  dispatch.cost = cost;
  return dispatch;
}

}  // namespace sw
