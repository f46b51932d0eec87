#include "level_zero/submission.h"

#include "level_zero/executable.h"
#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

Owned<ze_event_pool_handle_t> CreateEventPool(const Device& device) {
  const ze_event_pool_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                         .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
                                         .count = 1};
  ze_device_handle_t handle = device.handle();
  ze_event_pool_handle_t pool = nullptr;
  SW_ZE_CALL(device.api(), zeEventPoolCreate, device.context(), &description, 1, &handle, &pool);
  return {pool, device.api().zeEventPoolDestroy};
}

// The scopes make caches flush before the signal and after the wait, as far as the host.
Owned<ze_event_handle_t> CreateEvent(const Api& api, ze_event_pool_handle_t pool) {
  const ze_event_desc_t description{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                    .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                    .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  ze_event_handle_t event = nullptr;
  SW_ZE_CALL(api, zeEventCreate, pool, &description, &event);
  return {event, api.zeEventDestroy};
}

Owned<ze_fence_handle_t> CreateFence(const Api& api, ze_command_queue_handle_t queue) {
  const ze_fence_desc_t description{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
  ze_fence_handle_t fence = nullptr;
  SW_ZE_CALL(api, zeFenceCreate, queue, &description, &fence);
  return {fence, api.zeFenceDestroy};
}

Owned<ze_command_list_handle_t> CreateList(const Device& device, uint32_t group) {
  const ze_command_list_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                           .commandQueueGroupOrdinal = group};
  ze_command_list_handle_t list = nullptr;
  SW_ZE_CALL(device.api(), zeCommandListCreate, device.context(), device.handle(), &description,
             &list);
  return {list, device.api().zeCommandListDestroy};
}

}  // namespace

Submission::Submission(const Device& device, ze_command_queue_handle_t queue, uint32_t group,
                       CopyKernels& copy_kernels)
    : device_(device),
      api_(device.api()),
      queue_(queue),
      copy_kernels_(group == device.physical().compute_group() ? &copy_kernels : nullptr),
      event_pool_(CreateEventPool(device)),
      event_(CreateEvent(api_, event_pool_.get())),
      fence_(CreateFence(api_, queue)),
      list_(CreateList(device, group)) {}

void Submission::Start(Batch batch, const Submission* previous, const Timestamps* timestamps) {
  ze_command_list_handle_t list = list_.get();
  SW_ZE_CALL(api_, zeCommandListReset, list);
  SW_ZE_CALL(api_, zeEventHostReset, event_.get());
  SW_ZE_CALL(api_, zeFenceReset, fence_.get());

  // Within one command queue, the barrier that ends each batch holds back the next.
  if (previous != nullptr && previous->queue_ != queue_) {
    ze_event_handle_t event = previous->event_.get();
    SW_ZE_CALL(api_, zeCommandListAppendWaitOnEvents, list, 1, &event);
  }
  for (size_t i = 0; i < batch.size(); ++i) {
    if (timestamps != nullptr) {
      AppendTimestamp(timestamps->Place(i));
    } else if (i != 0 && (batch[i]->flags & SW_COMMAND_FLAG_AFTER_BARRIER) != 0) {
      SW_ZE_CALL(api_, zeCommandListAppendBarrier, list, nullptr, 0, nullptr);
    }
    Append(*batch[i]);
  }
  if (timestamps != nullptr) AppendTimestamp(timestamps->Place(batch.size()));
  SW_ZE_CALL(api_, zeCommandListAppendBarrier, list, event_.get(), 0, nullptr);
  SW_ZE_CALL(api_, zeCommandListClose, list);
  const auto lock = device_.LockQueue();
  SW_ZE_CALL(api_, zeCommandQueueExecuteCommandLists, queue_, 1, &list, fence_.get());
}

void Submission::Append(const sw_command& command) {
  if (command.type == SW_COMMAND_DISPATCH) {
    const auto& dispatch = reinterpret_cast<const sw_dispatch_command&>(command);
    reinterpret_cast<Executable*>(dispatch.executable)->AppendLaunch(list_.get(), dispatch);
  } else if (command.type == SW_COMMAND_COPY) {
    AppendCopy(reinterpret_cast<const sw_copy_command&>(command));
  } else if (command.type == SW_COMMAND_WAIT || command.type == SW_COMMAND_SIGNAL) {
    const uint64_t handle = reinterpret_cast<const sw_semaphore_command&>(command).handle;
    auto* event = reinterpret_cast<ze_event_handle_t>(handle);  // NOLINT(performance-no-int-to-ptr)
    if (command.type == SW_COMMAND_WAIT) {
      SW_ZE_CALL(api_, zeCommandListAppendWaitOnEvents, list_.get(), 1, &event);
    } else {
      SW_ZE_CALL(api_, zeCommandListAppendBarrier, list_.get(), event, 0, nullptr);
    }
  } else {
    throw Error(SW_UNSUPPORTED, "unknown command type " + std::to_string(command.type));
  }
}

void Submission::AppendCopy(const sw_copy_command& copy) {
  if (copy_kernels_ != nullptr && CopyKernels::AreNeededFor(copy)) {
    copy_kernels_->Append(list_.get(), copy);
    return;
  }
  SW_ZE_CALL(api_, zeCommandListAppendMemoryCopy, list_.get(),
             Memory::Of(copy.target).DeviceAddress(copy.target_offset),
             Memory::Of(copy.source).DeviceAddress(copy.source_offset), copy.length, nullptr, 0,
             nullptr);
}

// Nothing else orders it against the commands on either side.
void Submission::AppendTimestamp(uint64_t* place) {
  ze_command_list_handle_t list = list_.get();
  SW_ZE_CALL(api_, zeCommandListAppendBarrier, list, nullptr, 0, nullptr);
  SW_ZE_CALL(api_, zeCommandListAppendWriteGlobalTimestamp, list, place, nullptr, 0, nullptr);
  SW_ZE_CALL(api_, zeCommandListAppendBarrier, list, nullptr, 0, nullptr);
}

ze_result_t Submission::Wait(uint64_t timeout_ns) const {
  return api_.zeFenceHostSynchronize(fence_.get(), timeout_ns);
}

}  // namespace sw::level_zero
