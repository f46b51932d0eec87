#include "opencl/queue.h"

#include <algorithm>
#include <chrono>
#include <thread>

namespace sw::opencl {
namespace {

// OpenCL has no wait with a timeout, and some drivers call an event's callback milliseconds late.
constexpr uint64_t kShortestNapNs = 20'000;
constexpr uint64_t kLongestNapNs = 1'000'000;
// Even the shortest nap takes longer than small work. Polling takes a core from a software device.
constexpr uint64_t kPollNs = 3'000'000;
constexpr uint64_t kPollOnCpuNs = 100'000;

uint64_t Nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// OpenCL leaves a context undefined after a command has failed, whatever the reason.
void CheckNotLost(cl_int result) {
  if (result >= 0) return;
  throw Error(SW_DEVICE_LOST, "the device was lost: its work ended with " + ResultName(result));
}

// A call that lacks host memory says nothing of the work, which may still be using its buffers.
void CheckAsked(cl_int result, const char* call) {
  if (result == CL_OUT_OF_HOST_MEMORY) Check(result, call);
  CheckNotLost(result);
}

bool HasEnded(cl_event event) {
  cl_int state = CL_QUEUED;
  CheckAsked(
      Cl().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
      "clGetEventInfo");
  CheckNotLost(state);
  if (state != CL_COMPLETE) return false;
  // Only a wait makes the command's writes visible, to the host and to other queues.
  CheckAsked(Cl().clWaitForEvents(1, &event), "clWaitForEvents");
  return true;
}

void CheckWaited(cl_int result, cl_event event) {
  // In this case the event itself has the cause.
  if (result != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || HasEnded(event)) {
    CheckAsked(result, "clWaitForEvents");
  }
}

uint64_t ProfiledTime(cl_event event, cl_profiling_info which) {
  cl_ulong time = 0;
  Check(Cl().clGetEventProfilingInfo(event, which, sizeof time, &time, nullptr),
        "clGetEventProfilingInfo");
  return time;
}

}  // namespace

void Queue::Submit(Batch batch, uint64_t value) {
  // Made first, because nothing may fail once the batch runs.
  std::list added = {std::make_shared<Submission>(value, batch.front()->type == SW_COMMAND_WAIT)};
  added.front()->end =
      plugin::IsTimed(batch) ? StartTimed(batch, value) : Enqueue(*commands_, batch);
  const std::scoped_lock lock(mutex_);
  running_.splice(running_.end(), added);
}

Owned<cl_event> Queue::StartTimed(Batch batch, uint64_t value) {
  if (!profiling_) {
    profiling_ = Create("clCreateCommandQueue", Cl().clCreateCommandQueue, device_.context(),
                        device_.physical().handle(), CL_QUEUE_PROFILING_ENABLE);
  }
  Events& events = *timed_.Add(value, std::make_unique<Events>());
  try {
    return EnqueueTimed(*commands_, profiling_.get(), batch, events);
  } catch (...) {
    timed_.Take(value);
    throw;
  }
}

void Queue::Times(uint64_t value, std::span<sw_command_time> times) {
  const std::unique_ptr<Events> events = timed_.Require(value);
  for (size_t i = 0; i < times.size(); ++i) {
    times[i] = {ProfiledTime(events->at(i).get(), CL_PROFILING_COMMAND_START),
                ProfiledTime(events->at(i).get(), CL_PROFILING_COMMAND_END)};
  }
}

uint64_t Queue::NativeHandle(std::string_view kind) const {
  return plugin::PickNative(kind, "an OpenCL queue",
                            {plugin::Native("cl_command_queue", commands_->handle.get())});
}

uint64_t Queue::Wait(uint64_t value, uint64_t timeout_ns) {
  if (timeout_ns == SW_WAIT_FOREVER) Block(value);
  for (const uint64_t start = Nanoseconds();;) {
    const uint64_t counter = Counter();
    const uint64_t waited_ns = Nanoseconds() - start;
    if (counter >= value || waited_ns >= timeout_ns) return counter;
    if (waited_ns < (device_.physical().is_cpu() ? kPollOnCpuNs : kPollNs)) {
      std::this_thread::yield();
      continue;
    }
    const uint64_t nap_ns = std::clamp(waited_ns / 32, kShortestNapNs, kLongestNapNs);
    std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(nap_ns, timeout_ns - waited_ns)));
  }
}

uint64_t Queue::Counter() {
  const std::scoped_lock lock(mutex_);
  while (!running_.empty() && HasEnded(running_.front()->end.get())) {
    counter_ = running_.front()->value;
    hang_watch_.Reset();
    running_.pop_front();
  }
  if (!running_.empty()) LookForHang(*running_.front());
  return counter_;
}

void Queue::LookForHang(const Submission& oldest) {
  if (oldest.awaits_application || device_.physical().is_cpu()) return;
  cl_event event = oldest.end.get();
  const std::optional<cl_int> result =
      hang_watch_.Poll([event] { return Cl().clWaitForEvents(1, &event); });
  if (!result) return;
  hang_watch_.Reset();
  CheckWaited(*result, event);
}

void Queue::Block(uint64_t value) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find(running_, value, &Submission::value);
  if (found == running_.end()) return;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may drop it.
  const std::shared_ptr<Submission> submission = *found;
  lock.unlock();
  cl_event event = submission->end.get();
  CheckWaited(Cl().clWaitForEvents(1, &event), event);
}

}  // namespace sw::opencl
