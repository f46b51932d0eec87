// Running a short plan on a synchronous device without commands.
//
// A command owns what it uses, and the stream orders it after other work, since it may run long
// after its call has returned. For a small op that costs several times as much as the kernel. Where
// the stream has nothing to wait for, the launches go straight to the driver instead, over the
// memory that the call holds anyway.

#include <algorithm>
#include <array>

#include "core/base/status.h"
#include "core/device/device.h"
#include "core/plan/execution.h"
#include "core/plan/replay.h"

namespace sw {
namespace {

// What the stack has room for.
constexpr size_t kMostArrays = 16;
constexpr size_t kMostConstants = 64;

}  // namespace

bool Plan::CanRunDirectly() const {
  const DeviceTraits& device = device_.traits();
  const auto is_one_dispatch = [&](const Launch& launch) {
    return !launch.native && !launch.spills_constants && launch.bindings.size() <= kMostArrays &&
           launch.constants.size() <= kMostConstants &&
           launch.group_count <= device.max_workgroup_count;
  };
  // Longer plans are replayed.
  return device.synchronous && device.host_memory && flow_.empty() && !launches_.empty() &&
         launches_.size() < Replays::kFewestLaunches &&
         external_count_ + blocks_.size() <= kMostArrays &&
         std::ranges::all_of(launches_, is_one_dispatch);
}

sw_driver_queue* Plan::Execution::FindDirectQueue() const {
  std::array<Allocation*, kMostArrays> memory;
  size_t count = 0;
  for (const View* view : externals_) memory[count++] = &view->buffer().allocation();
  for (const Block& block : blocks_) memory[count++] = &block.buffer->allocation();
  return stream_.DirectQueue({memory.data(), count});
}

void Plan::Execution::RunDirectly(size_t first, size_t end) {
  const std::span launches = std::span(plan_.launches_).subspan(first, end - first);
  try {
    for (const Launch& launch : launches) RunDirectly(launch);
  } catch (const Error& error) {
    for (const Launch& launch : launches) Add(launch);
    stream_.FailAtOnce(commands_, error);
  }
}

void Plan::Execution::RunDirectly(const Launch& launch) {
  if (launch.group_count == 0) return;
  std::array<sw_binding, kMostArrays> bindings;
  std::ranges::transform(launch.bindings, bindings.begin(), [&](const Binding& binding) {
    const Place place = Find(binding.storage);
    return sw_binding{place.buffer->allocation().handle(), place.offset, place.length,
                      binding.access};
  });
  std::array<uint64_t, kMostConstants> constants;
  if (!launch.floats.empty()) {
    std::ranges::copy(launch.constants, constants.begin());
    SetConstants(launch, 0, constants);
  }
  const sw_dispatch_command command = {
      .header = {sizeof command, SW_COMMAND_DISPATCH, 0},
      .workgroup_count = {static_cast<uint32_t>(launch.group_count), 1, 1},
      .executable = launch.executable->handle(),
      .bindings = bindings.data(),
      .constants = launch.floats.empty() ? launch.constants.data() : constants.data(),
      .cost = static_cast<uint64_t>(launch.group_cost * static_cast<double>(launch.group_count)),
      .stop = &stop_};
  const sw_command* header = &command.header;
  Device& device = plan_.device_;
  ThrowIfFailed(device.driver().queue_submit(direct_queue_, &header, 1, 0), device.name());
  device.counters().dispatches.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace sw
