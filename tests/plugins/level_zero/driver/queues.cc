// Command queues, fences and events.

#include "tests/plugins/level_zero/driver/commands.h"
#include "tests/plugins/vulkan/watchdog.h"

namespace sw::test_driver {
namespace {

struct EventPool : Object {
  std::shared_ptr<Context> context;
  uint32_t count = 0;
  bool is_host_visible = false;
};

ze_result_t QueueCreate(ze_context_handle_t context, ze_device_handle_t device,
                        const ze_command_queue_desc_t* description,
                        ze_command_queue_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC);
  const auto queue = std::make_shared<Queue>();
  queue->context = Get<Context>(context);
  queue->device = Get<Device>(device);
  queue->group = description->ordinal;
  Require(queue->group < queue->device->model.queue_groups.size() && description->index == 0,
          "a command queue is for an engine that does not exist");
  Require(description->mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
          "synchronous queues are not implemented");
  return HandOut(queue, out);
}

ze_result_t Execute(ze_command_queue_handle_t handle, uint32_t count,
                    ze_command_list_handle_t* lists, ze_fence_handle_t fence) {
  const auto queue = Get<Queue>(handle);
  if (queue->context->is_lost) return ZE_RESULT_ERROR_DEVICE_LOST;
  Command end{.kind = Command::Kind::kEndOfList};
  uint64_t workgroups = 0;
  for (ze_command_list_handle_t list_handle : std::span(lists, count)) {
    RequireUnused(list_handle, "a command list was executed while in use");
    const auto list = Get<CommandList>(list_handle);
    Require(list->is_closed, "an open command list was executed");
    if (list->group != queue->group) return ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE;
    for (Command command : list->commands) {
      workgroups += command.workgroups;
      command.hangs =
          command.kind == Command::Kind::kLaunch &&
          (queue->device->model.lost_at_first_launch || test::TripsWatchdog(workgroups));
      command.duration = test::SimulatedDuration(command.workgroups);
      Submit(queue, command);
    }
    end.uses.push_back(list);
  }
  if (fence != nullptr) {
    end.signal = Get<Signal>(fence).get();
    end.uses.push_back(Lookup(fence));
    Require(end.signal->parent == queue, "a fence is of another queue");
    Require(!end.signal->is_set, "a fence was used again without a reset");
  }
  Submit(queue, end);
  return ZE_RESULT_SUCCESS;
}

ze_result_t FenceCreate(ze_command_queue_handle_t queue, const ze_fence_desc_t* description,
                        ze_fence_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_FENCE_DESC);
  const auto fence = std::make_shared<Signal>();
  fence->parent = Get<Queue>(queue);
  return HandOut(fence, out);
}

ze_result_t FenceSynchronize(ze_fence_handle_t handle, uint64_t timeout_ns) {
  const auto fence = Get<Signal>(handle);
  return Await(*dynamic_cast<const Queue&>(*fence->parent).context, *fence, timeout_ns);
}

ze_result_t ResetSignal(const void* handle) {
  RequireUnused(handle, "an event or a fence was reset while in use");
  const auto signal = Get<Signal>(handle);
  signal->is_set = false;
  signal->polls = 0;
  return ZE_RESULT_SUCCESS;
}

const EventPool& HostVisiblePool(ze_event_handle_t event) {
  const auto& pool = dynamic_cast<const EventPool&>(*Get<Signal>(event)->parent);
  Require(pool.is_host_visible, "the host used an event that it cannot see");
  return pool;
}

ze_result_t EventHostReset(ze_event_handle_t event) {
  HostVisiblePool(event);
  return ResetSignal(event);
}

ze_result_t EventHostSignal(ze_event_handle_t event) {
  HostVisiblePool(event);
  SetFromHost(*Get<Signal>(event));
  return ZE_RESULT_SUCCESS;
}

ze_result_t EventHostSynchronize(ze_event_handle_t event, uint64_t timeout_ns) {
  return Await(*HostVisiblePool(event).context, *Get<Signal>(event), timeout_ns);
}

ze_result_t EventPoolCreate(ze_context_handle_t context, const ze_event_pool_desc_t* description,
                            uint32_t /*device_count*/, ze_device_handle_t* /*devices*/,
                            ze_event_pool_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_EVENT_POOL_DESC);
  const auto pool = std::make_shared<EventPool>();
  pool->context = Get<Context>(context);
  pool->count = description->count;
  pool->is_host_visible = (description->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE) != 0;
  return HandOut(pool, out);
}

ze_result_t EventCreate(ze_event_pool_handle_t pool, const ze_event_desc_t* description,
                        ze_event_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_EVENT_DESC);
  Require(description->index < Get<EventPool>(pool)->count, "an event is beyond its pool");
  const auto event = std::make_shared<Signal>();
  event->parent = Lookup(pool);
  event->flushes_caches =
      (description->signal & (ZE_EVENT_SCOPE_FLAG_DEVICE | ZE_EVENT_SCOPE_FLAG_HOST)) != 0;
  return HandOut(event, out);
}

}  // namespace

extern "C" {

ZE_DLLEXPORT ze_result_t zeGetCommandQueueProcAddrTable(ze_api_version_t /*version*/,
                                                        ze_command_queue_dditable_t* table) {
  table->pfnCreate = kLocked<QueueCreate>;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnExecuteCommandLists = kLocked<Execute>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetFenceProcAddrTable(ze_api_version_t /*version*/,
                                                 ze_fence_dditable_t* table) {
  table->pfnCreate = kLocked<FenceCreate>;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnHostSynchronize = kLocked<FenceSynchronize>;
  table->pfnReset = kLocked<ResetSignal>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t /*version*/,
                                                     ze_event_pool_dditable_t* table) {
  table->pfnCreate = kLocked<EventPoolCreate>;
  table->pfnDestroy = kLocked<Destroy>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetEventProcAddrTable(ze_api_version_t /*version*/,
                                                 ze_event_dditable_t* table) {
  table->pfnCreate = kLocked<EventCreate>;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnHostReset = kLocked<EventHostReset>;
  table->pfnHostSignal = kLocked<EventHostSignal>;
  table->pfnHostSynchronize = kLocked<EventHostSynchronize>;
  return ZE_RESULT_SUCCESS;
}

}  // extern "C"
}  // namespace sw::test_driver
