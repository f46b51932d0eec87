#include "tests/plugins/level_zero/driver/commands.h"

#include <chrono>
#include <cstring>

#include "tests/plugins/level_zero/driver/memory.h"
#include "tests/plugins/level_zero/driver/module.h"

namespace sw::test_driver {
namespace {

using Kind = Command::Kind;

ze_result_t Create(ze_context_handle_t context, ze_device_handle_t device,
                   const ze_command_list_desc_t* description, ze_command_list_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC);
  const auto groups = Get<Device>(device)->model.queue_groups;
  const auto list = std::make_shared<CommandList>();
  list->context = Get<Context>(context);
  list->group = description->commandQueueGroupOrdinal;
  Require(list->group < groups.size(), "a command list is for a queue group that does not exist");
  list->can_launch = (groups[list->group] & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE) != 0;
  return HandOut(list, out);
}

ze_result_t Close(ze_command_list_handle_t list) {
  Get<CommandList>(list)->is_closed = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t Reset(ze_command_list_handle_t handle) {
  RequireUnused(handle, "a command list was reset while in use");
  const auto list = Get<CommandList>(handle);
  list->commands.clear();
  list->is_closed = false;
  return ZE_RESULT_SUCCESS;
}

Command& Append(CommandList& list, Kind kind, ze_event_handle_t event = nullptr) {
  Require(!list.is_closed, "a command was appended to a closed list");
  Command& command = list.commands.emplace_back(Command{.kind = kind});
  if (event != nullptr) {
    command.signal = Get<Signal>(event).get();
    command.uses.push_back(Lookup(event));
  }
  return command;
}

ze_result_t AppendBarrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                          uint32_t wait_count, ze_event_handle_t* /*waits*/) {
  Require(wait_count == 0, "a barrier with events to wait for is not implemented");
  Append(*Get<CommandList>(list), Kind::kBarrier, signal);
  return ZE_RESULT_SUCCESS;
}

ze_result_t AppendWait(ze_command_list_handle_t list, uint32_t count, ze_event_handle_t* events) {
  for (ze_event_handle_t event : std::span(events, count)) {
    const Command& command = Append(*Get<CommandList>(list), Kind::kWait, event);
    Require(command.signal->flushes_caches, "an event orders work, but flushes no caches");
  }
  return ZE_RESULT_SUCCESS;
}

ze_result_t AppendCopy(ze_command_list_handle_t handle, void* target, const void* source,
                       size_t size, ze_event_handle_t signal, uint32_t wait_count,
                       ze_event_handle_t* /*waits*/) {
  Require(signal == nullptr && wait_count == 0, "a copy with events is not implemented");
  const auto list = Get<CommandList>(handle);
  const auto from = FindAllocation(*list->context, source, size);
  const auto to = FindAllocation(*list->context, target, size);
  Require(from && to, "a copy reaches outside the context's allocations");
  // Before 24.22, Intel's driver gives such a copy to a kernel whose offsets have 32 bits.
  const uint64_t offset_mask = list->can_launch && size < kFourGib ? kFourGib - 1 : UINT64_MAX;
  const auto locate = [&](const Allocation& memory, const void* pointer) {
    return memory.storage.data() +
           ((memory.Resolve(pointer) - memory.storage.data()) & offset_mask);
  };
  const std::byte* from_bytes = locate(*from, source);
  std::byte* to_bytes = locate(*to, target);
  if (from == to && from_bytes < to_bytes + size && to_bytes < from_bytes + size) {
    return ZE_RESULT_ERROR_OVERLAPPING_REGIONS;
  }
  Command& command = Append(*list, Kind::kCopy);
  command.uses = {from, to};
  command.work = [=] { std::memcpy(to_bytes, from_bytes, size); };
  return ZE_RESULT_SUCCESS;
}

ze_result_t AppendTimestamp(ze_command_list_handle_t handle, uint64_t* target,
                            ze_event_handle_t signal, uint32_t wait_count,
                            ze_event_handle_t* /*waits*/) {
  Require(signal == nullptr && wait_count == 0, "a timestamp with events is not implemented");
  const auto list = Get<CommandList>(handle);
  const auto memory = FindAllocation(*list->context, target, sizeof *target);
  Require(memory != nullptr, "a timestamp is outside the context's allocations");
  Command& command = Append(*list, Kind::kCopy);
  command.uses = {memory};
  command.work = [place = memory->Resolve(target)] {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    const uint64_t ticks = (now.count() / kTickNs) % (uint64_t{1} << kTimestampBits);
    std::memcpy(place, &ticks, sizeof ticks);
  };
  return ZE_RESULT_SUCCESS;
}

// The kernel's arguments as they are now, with the host's addresses for the device's.
std::vector<uint64_t> ResolveArguments(const Kernel& kernel, Command& command) {
  const Module& module = *kernel.module;
  std::vector<uint64_t> values;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    Require(kernel.arguments[i].has_value(), "a kernel's argument was never set");
    uint64_t& value = values.emplace_back(kernel.arguments[i].value_or(0));
    if (!module.program.signature().parameters[i].is_pointer) continue;
    const auto* pointer = reinterpret_cast<const void*>(value);
    const auto memory = FindAllocation(*module.context, pointer, 1);
    Require(memory != nullptr, "a pointer argument is in none of the context's allocations");
    Require(memory->size <= kFourGib || module.has_large_offsets,
            "a kernel that was built for 32-bit offsets got an allocation over 4 GiB");
    command.uses.push_back(memory);
    value = reinterpret_cast<uint64_t>(memory->Resolve(pointer));
  }
  return values;
}

ze_result_t AppendLaunch(ze_command_list_handle_t list_handle, ze_kernel_handle_t kernel_handle,
                         const ze_group_count_t* groups, ze_event_handle_t signal,
                         uint32_t wait_count, ze_event_handle_t* /*waits*/) {
  Require(signal == nullptr && wait_count == 0, "a launch with events is not implemented");
  const auto list = Get<CommandList>(list_handle);
  const auto kernel = Get<Kernel>(kernel_handle);
  Require(list->can_launch, "a kernel was launched on a queue group that only copies");
  Require(list->context == kernel->module->context, "a kernel is of another context");
  Require(kernel->group_size[0] != 0, "a kernel's group size was never set");
  Command& command = Append(*list, Kind::kLaunch);
  command.uses.push_back(kernel);
  command.workgroups = uint64_t{groups->groupCountX} * groups->groupCountY * groups->groupCountZ;
  command.work = [program = &kernel->module->program, size = kernel->group_size, count = *groups,
                  arguments = ResolveArguments(*kernel, command)] {
    program->Run(arguments, size, {count.groupCountX, count.groupCountY, count.groupCountZ});
  };
  return ZE_RESULT_SUCCESS;
}

}  // namespace

extern "C" ZE_DLLEXPORT ze_result_t
zeGetCommandListProcAddrTable(ze_api_version_t /*version*/, ze_command_list_dditable_t* table) {
  table->pfnCreate = kLocked<Create>;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnClose = kLocked<Close>;
  table->pfnReset = kLocked<Reset>;
  table->pfnAppendBarrier = kLocked<AppendBarrier>;
  table->pfnAppendWaitOnEvents = kLocked<AppendWait>;
  table->pfnAppendMemoryCopy = kLocked<AppendCopy>;
  table->pfnAppendWriteGlobalTimestamp = kLocked<AppendTimestamp>;
  table->pfnAppendLaunchKernel = kLocked<AppendLaunch>;
  return ZE_RESULT_SUCCESS;
}

}  // namespace sw::test_driver
