#include "level_zero/device.h"

namespace sw::level_zero {

Device::Device(const Api& api, const PhysicalDevice& physical) : api_(api), physical_(physical) {
  if (const auto& adoption = physical.adoption()) {
    context_ = adoption->context;
    adopted_queue_mutex_.Share(adoption->lock);
    return;
  }
  const ze_context_desc_t description{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  SW_ZE_CALL(api, zeContextCreate, physical.driver(), &description, &context_);
}

Owned<ze_command_queue_handle_t> Device::MakeQueue(uint32_t group) const {
  if (const auto& adoption = physical_.adoption()) {
    return {adoption->queue, [](ze_command_queue_handle_t /*kept*/) { return ZE_RESULT_SUCCESS; }};
  }
  // Index 0 is the one that every group has. Its other engines would share the same compute units.
  const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                            .ordinal = group,
                                            .index = 0,
                                            .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
  ze_command_queue_handle_t queue = nullptr;
  SW_ZE_CALL(api_, zeCommandQueueCreate, context_, handle(), &description, &queue);
  return {queue, api_.zeCommandQueueDestroy};
}

std::unique_lock<plugin::QueueMutex> Device::LockQueue() const {
  if (!physical_.adoption()) return {};
  return std::unique_lock(adopted_queue_mutex_);
}

uint64_t Device::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(
      kind, "a Level Zero device",
      {Native("ze_driver_handle_t", physical_.driver()), Native("ze_device_handle_t", handle()),
       Native("ze_context_handle_t", context_), Native("ordinal", physical_.compute_group())});
}

}  // namespace sw::level_zero
