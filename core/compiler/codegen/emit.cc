#include "core/compiler/codegen/emit.h"

namespace sw {

double EstimateCost(const LoopNest& nest) {
  constexpr double kPerByte = 0.05;
  constexpr double kPerInstruction = 0.06;
  double per_element = kPerInstruction * nest.cost;
  for (const Access* access : nest.Accesses()) per_element += kPerByte * ItemSize(access->dtype);
  return per_element * static_cast<double>(ElementCount(nest.extents));
}

Dispatch EmitKernel(const LoopNest& nest, const Schedule& schedule,
                    std::span<const Storage> storages) {
  if (nest.has_rows()) return EmitRows(nest, schedule, storages);
  if (schedule.cross_axis) return EmitTranspose(nest, schedule, storages);
  return nest.reduction ? EmitReduction(nest, schedule, storages)
                        : EmitMap(nest, schedule, storages);
}

}  // namespace sw
