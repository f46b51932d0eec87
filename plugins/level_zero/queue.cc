#include "level_zero/queue.h"

#include <algorithm>
#include <chrono>

#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

// Changing engines takes time, which only a transfer of some size repays.
constexpr uint64_t kCopyEngineBytes = uint64_t{1} << 20;

// Whether the batch only moves data between the host and the device, and much of it.
bool IsBulkTransfer(Batch batch) {
  uint64_t bytes = 0;
  for (const sw_command* command : batch) {
    if (command->type != SW_COMMAND_COPY) return false;
    const auto& copy = *reinterpret_cast<const sw_copy_command*>(command);
    if (!Memory::Of(copy.source).is_staging() && !Memory::Of(copy.target).is_staging())
      return false;
    bytes += copy.length;
  }
  return bytes >= kCopyEngineBytes;
}

// With this stype, the resolution is in nanoseconds.
plugin::TickClock ClockOf(const Device& device) {
  ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                    .type = ZE_DEVICE_TYPE_GPU};
  SW_ZE_CALL(device.api(), zeDeviceGetProperties, device.handle(), &properties);
  return {static_cast<double>(properties.timerResolution), properties.timestampValidBits};
}

uint64_t TimeLeft(uint64_t timeout_ns, std::chrono::steady_clock::time_point start) {
  if (timeout_ns == SW_WAIT_FOREVER) return UINT64_MAX;
  const uint64_t spent_ns =
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  return timeout_ns - std::min(timeout_ns, spent_ns);
}

}  // namespace

Queue::Engine::Engine(const Device& device, uint32_t ordinal)
    : group(ordinal), queue(device.MakeQueue(ordinal)) {}

Queue::Queue(const Device& device)
    : device_(device),
      copy_kernels_(device),
      compute_(device, device.physical().compute_group()),
      clock_(ClockOf(device)) {}

Queue::Engine& Queue::EngineFor(Batch batch) {
  const std::optional<uint32_t> group = device_.physical().copy_group();
  if (!group || !IsBulkTransfer(batch)) return compute_;
  return copy_ ? *copy_ : copy_.emplace(device_, *group);
}

std::shared_ptr<Submission> Queue::TakeSubmission(Engine& engine) {
  for (const std::shared_ptr<Submission>& submission : engine.submissions) {
    if (submission.use_count() == 1) return submission;
  }
  return engine.submissions.emplace_back(
      std::make_shared<Submission>(device_, engine.queue.get(), engine.group, copy_kernels_));
}

void Queue::Submit(Batch batch, uint64_t value) {
  Wait(0, 0);  // frees the submissions that have ended
  const std::scoped_lock lock(mutex_);
  // Noted first, because nothing may fail once the batch runs.
  in_flight_.push_back({.value = value,
                        .submission = TakeSubmission(EngineFor(batch)),
                        .previous = in_flight_.empty() ? nullptr : in_flight_.back().submission,
                        .awaits_application = batch.front()->type == SW_COMMAND_WAIT});
  try {
    const Timestamps* timestamps = nullptr;
    if (plugin::IsTimed(batch) && clock_.exists()) {
      timestamps = timed_.Add(value, std::make_unique<Timestamps>(device_, batch.size()));
    }
    in_flight_.back().submission->Start(batch, in_flight_.back().previous.get(), timestamps);
  } catch (...) {
    timed_.Take(value);
    in_flight_.pop_back();
    throw;
  }
}

uint64_t Queue::Wait(uint64_t value, uint64_t timeout_ns) {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  while (!in_flight_.empty()) {
    const uint64_t oldest = in_flight_.front().value;
    const std::shared_ptr<Submission> submission = in_flight_.front().submission;
    lock.unlock();
    ze_result_t result = submission->Wait(oldest <= value ? TimeLeft(timeout_ns, start) : 0);
    lock.lock();
    if (result == ZE_RESULT_NOT_READY && counter_ < oldest) result = LookForHang();
    if (result == ZE_RESULT_NOT_READY) break;
    // Work that has ended stays good, whatever has happened to later batches.
    if (result != ZE_RESULT_SUCCESS && counter_ >= value) break;
    Check(result, "zeFenceHostSynchronize");
    // Another thread may have been quicker.
    if (counter_ < oldest) {
      counter_ = oldest;
      hang_watch_.Reset();
      in_flight_.pop_front();
    }
  }
  return counter_;
}

// Not with zeDeviceGetStatus, which older versions of Intel's driver do not implement.
ze_result_t Queue::LookForHang() {
  if (in_flight_.front().awaits_application) return ZE_RESULT_NOT_READY;
  const Submission* oldest = in_flight_.front().submission.get();
  return hang_watch_.Poll([oldest] { return oldest->Wait(UINT64_MAX); })
      .value_or(ZE_RESULT_NOT_READY);
}

void Queue::Times(uint64_t value, std::span<sw_command_time> times) {
  clock_.Convert(timed_.Require(value)->Read(), times);
}

uint64_t Queue::NativeHandle(std::string_view kind) const {
  using plugin::Native;
  return plugin::PickNative(kind, "a Level Zero queue",
                            {Native("ze_command_queue_handle_t", compute_.queue.get()),
                             Native("ordinal", compute_.group)});
}

}  // namespace sw::level_zero
