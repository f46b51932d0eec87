#include "core/plan/recorder.h"

#include <algorithm>

#include "core/device/pace.h"

namespace sw {

bool Plan::Recorder::CanRecord(const Launch& launch, const DeviceTraits& device) {
  return !launch.native && !launch.spills_constants && launch.group_count > 0 &&
         launch.group_count <= device.max_workgroup_count &&
         launch.group_cost * static_cast<double>(launch.group_count) < kLeastTellingCost;
}

void Plan::Recorder::Add(const Launch& launch, absl::FunctionRef<Part(int storage)> locate,
                         Step step) {
  Recording::Dispatch& dispatch = dispatches_.emplace_back(Recording::Dispatch{
      .executable = launch.executable,
      .constants = {launch.constants.begin(), launch.constants.end()},
      .workgroup_count = static_cast<uint32_t>(launch.group_count),
      .cost = static_cast<uint64_t>(launch.group_cost * static_cast<double>(launch.group_count)),
      .name = launch.name});
  SetConstant(dispatch.constants, 0, launch.index_type, 0);
  dispatch.bindings.reserve(launch.bindings.size());
  for (const Binding& binding : launch.bindings) {
    dispatch.bindings.push_back(Record(locate(binding.storage), binding.access));
  }
  for (const FloatConstant& field : launch.floats) {
    dispatch.fields.push_back(Record(field, field.source.index == step.counter ? step.number : 0));
  }
}

RecordedLaunches Plan::Recorder::Finish(Device& device) && {
  auto recording = std::make_shared<const Recording>(device, std::move(dispatches_), alias_sets_,
                                                     static_cast<uint32_t>(values_.size()));
  return {std::move(recording), std::move(table_), std::move(values_)};
}

sw_recorded_binding Plan::Recorder::Record(const Part& part, uint32_t access) {
  auto entry = std::ranges::find(table_, part.memory, &RecordedLaunches::Entry::memory);
  if (entry == table_.end()) {
    entry = table_.insert(entry, {part.memory});
    alias_sets_.push_back(part.alias_set);
  }
  entry->length = std::max(entry->length, part.offset + part.length);
  entry->access |= access;
  return {static_cast<uint32_t>(entry - table_.begin()), access, part.offset, part.length};
}

sw_recorded_field Plan::Recorder::Record(const FloatConstant& field, int addend) {
  auto value = std::ranges::find_if(values_, [&](const RecordedLaunches::Value& other) {
    return other.source.index == field.source.index && other.dtype == field.dtype &&
           other.addend == addend;
  });
  if (value == values_.end()) value = values_.insert(value, {field.source, field.dtype, addend});
  return {.value = static_cast<uint32_t>(value - values_.begin()),
          .offset = field.offset,
          .size = Bits(field.dtype) == 64 ? 8U : 4U};
}

}  // namespace sw
