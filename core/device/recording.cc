#include "core/device/recording.h"

#include <algorithm>
#include <cstring>

#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/live_objects.h"

namespace sw {
namespace {

using Live = LiveObjects<Recording>;

bool Conflict(const sw_recorded_binding& a, const sw_recorded_binding& b,
              std::span<const int> alias_sets) {
  if (((a.access | b.access) & SW_ACCESS_WRITE) == 0) return false;
  if (a.entry != b.entry) return alias_sets[a.entry] == alias_sets[b.entry];
  return a.offset < b.offset + b.length && b.offset < a.offset + a.length;
}

Command CommandOf(const Recording::Dispatch& dispatch, const Command& replay) {
  Command command{.executable = dispatch.executable,
                  .constants = {dispatch.constants.begin(), dispatch.constants.end()},
                  .workgroup_count = {dispatch.workgroup_count, 1, 1},
                  .cost = dispatch.cost,
                  .stop = replay.stop,
                  .name = dispatch.name};
  dispatch.SetFields(replay.constants.data(), command.constants.data());
  for (const sw_recorded_binding& binding : dispatch.bindings) {
    Range& range = command.ranges.emplace_back(replay.ranges[binding.entry]);
    range.offset += binding.offset;
    range.length = binding.length;
    range.access = binding.access;
  }
  return command;
}

}  // namespace

void Recording::Dispatch::SetFields(const uint64_t* values, uint64_t* copy) const {
  for (const sw_recorded_field& field : fields) {
    std::memcpy(reinterpret_cast<std::byte*>(copy) + field.offset, &values[field.value],
                field.size);
  }
}

Recording::Recording(Device& device, std::vector<Dispatch> dispatches,
                     std::span<const int> alias_sets, uint32_t value_count)
    : device_(device), dispatches_(std::move(dispatches)) {
  PlaceBarriers(alias_sets);
  AddUp();
  if (device.driver().recording_create == nullptr) return;
  GiveToDriver(static_cast<uint32_t>(alias_sets.size()), value_count);
  if (!handle_) return;
  try {
    const std::scoped_lock lock(Live::Get().mutex);
    Live::Get().all.insert(this);
    is_listed_ = true;
  } catch (...) {
    DestroyHandle();
    throw;
  }
}

Recording::~Recording() {
  if (!is_listed_) return;
  const std::scoped_lock lock(Live::Get().mutex);
  Live::Get().all.erase(this);
  if (device_.CanCallDriver()) DestroyHandle();
}

void Recording::DestroyAll(Device& device) {
  const std::scoped_lock lock(Live::Get().mutex);
  for (Recording* recording : Live::Get().all) {
    if (&recording->device_ == &device) recording->DestroyHandle();
  }
}

void Recording::PlaceBarriers(std::span<const int> alias_sets) {
  std::vector<sw_recorded_binding> running;  // of the dispatches since the last barrier
  const auto must_wait = [&](const sw_recorded_binding& binding) {
    return std::ranges::any_of(running, [&](const sw_recorded_binding& earlier) {
      return Conflict(binding, earlier, alias_sets);
    });
  };
  for (Dispatch& dispatch : dispatches_) {
    if (std::ranges::any_of(dispatch.bindings, must_wait)) {
      dispatch.flags = SW_COMMAND_FLAG_AFTER_BARRIER;
      running.clear();
    }
    running.insert(running.end(), dispatch.bindings.begin(), dispatch.bindings.end());
  }
}

void Recording::AddUp() {
  for (const Dispatch& dispatch : dispatches_) {
    auto share = std::ranges::find(shares_, dispatch.executable.get(), &Share::executable);
    if (share == shares_.end()) share = shares_.insert(share, {dispatch.executable.get(), 0});
    share->cost += dispatch.cost;
    cost_ += dispatch.cost;
    binding_count_ += dispatch.bindings.size();
    if (!dispatch.fields.empty()) varying_word_count_ += dispatch.constants.size();
  }
}

void Recording::GiveToDriver(uint32_t entry_count, uint32_t value_count) {
  std::vector<sw_recorded_dispatch> recorded;
  std::vector<const sw_recorded_dispatch*> pointers;
  recorded.reserve(dispatches_.size());
  for (const Dispatch& dispatch : dispatches_) {
    recorded.push_back({.struct_size = sizeof(sw_recorded_dispatch),
                        .flags = dispatch.flags,
                        .workgroup_count = {dispatch.workgroup_count, 1, 1},
                        .field_count = static_cast<uint32_t>(dispatch.fields.size()),
                        .executable = dispatch.executable->handle(),
                        .bindings = dispatch.bindings.data(),
                        .constants = dispatch.constants.data(),
                        .fields = dispatch.fields.data(),
                        .cost = dispatch.cost});
    pointers.push_back(&recorded.back());
  }
  const sw_recording_source source{.struct_size = sizeof source,
                                   .entry_count = entry_count,
                                   .value_count = value_count,
                                   .dispatch_count = static_cast<uint32_t>(pointers.size()),
                                   .dispatches = pointers.data()};
  sw_driver_recording* handle = nullptr;
  try {
    ThrowIfFailed(device_.driver().recording_create(device_.Handle(), &source, &handle),
                  device_.name());
  } catch (const Error& error) {
    if (error.code() == SW_UNSUPPORTED || error.code() == SW_OUT_OF_MEMORY) return;
    throw;
  }
  handle_ = handle;
  ++device_.counters().recordings;
}

void Recording::DestroyHandle() {
  if (!handle_) return;
  device_.driver().recording_destroy(device_.started_handle(), *handle_);
  handle_.reset();
  --device_.counters().recordings;
}

std::vector<Command> ExpandReplays(std::span<const Command> commands) {
  std::vector<Command> expanded;
  for (const Command& command : commands) {
    if (!command.recording) {
      expanded.push_back(command);
      continue;
    }
    uint64_t skipped = command.skipped;
    for (const Recording::Dispatch& dispatch : command.recording->dispatches()) {
      if ((skipped & 1) == 0) expanded.push_back(CommandOf(dispatch, command));
      skipped >>= 1;
    }
  }
  return expanded;
}

}  // namespace sw
