#include "cuda/queue.h"

#include <chrono>
#include <cmath>
#include <thread>

#include "cuda/memory.h"
#include "cuda/recording.h"

namespace sw::cuda {
namespace {

// CUDA has no wait with a timeout, so waits poll. A sleep takes at least 50 microseconds, which is
// little only beside a wait that has already taken this long.
constexpr std::chrono::milliseconds kSpinTime{2};
constexpr std::chrono::microseconds kSleepTime{50};

template <typename Command>
const Command& As(const sw_command& header) {
  return reinterpret_cast<const Command&>(header);
}

Event EventOf(const sw_command& command) {
  return reinterpret_cast<Event>(As<sw_semaphore_command>(command).handle);
}

}  // namespace

Queue::Queue(const Device& device)
    : device_(device),
      api_(device.api()),
      own_stream_(device.context()),
      stream_(device.physical().shared_stream()),
      last_timestamp_(device.context()) {
  if (device.physical().adoption()) return;
  const InContext current(device.context());
  SW_CUDA_CALL(api_, cuStreamCreate, own_stream_.out(), 0);
  stream_ = own_stream_.get();
}

OwnedEvent Queue::TakeEvent() {
  const std::scoped_lock lock(mutex_);
  if (spare_events_.empty()) return MakeEvent(device_.context(), kEventWithoutTiming);
  OwnedEvent event = std::move(spare_events_.back());
  spare_events_.pop_back();
  return event;
}

void Queue::Submit(std::span<const sw_command* const> batch, uint64_t value) {
  const InContext current(device_.context());
  OwnedEvent end = TakeEvent();
  try {
    {
      const std::unique_lock lock = device_.LockStream();
      Enqueue(batch,
              plugin::IsTimed(batch) ? timed_.Add(value, std::make_unique<Timestamps>()) : nullptr);
      SW_CUDA_CALL(api_, cuEventRecord, end.get(), stream_);
    }
    const std::scoped_lock lock(mutex_);
    in_flight_.push_back({value, std::move(end)});
  } catch (...) {
    api_.cuStreamSynchronize(stream_);  // No part of a failed batch may still be running.
    timed_.Take(value);
    throw;
  }
}

void Queue::Enqueue(std::span<const sw_command* const> batch, Timestamps* timestamps) {
  const auto stamp = [&] {
    if (timestamps == nullptr) return;
    timestamps->push_back(MakeEvent(device_.context(), kEventWithTiming));
    SW_CUDA_CALL(api_, cuEventRecord, timestamps->back().get(), stream_);
  };
  for (const sw_command* command : batch) {
    stamp();
    Enqueue(*command);
  }
  stamp();
}

void Queue::Enqueue(const sw_command& command) {
  switch (command.type) {
    case SW_COMMAND_COPY: {
      const auto& copy = As<sw_copy_command>(command);
      return SW_CUDA_CALL(api_, cuMemcpyAsync, Memory::AddressOf(copy.target, copy.target_offset),
                          Memory::AddressOf(copy.source, copy.source_offset), copy.length, stream_);
    }
    case SW_COMMAND_DISPATCH: return Launch(As<sw_dispatch_command>(command));
    case SW_COMMAND_WAIT:
      return SW_CUDA_CALL(api_, cuStreamWaitEvent, stream_, EventOf(command), 0);
    case SW_COMMAND_SIGNAL: return SW_CUDA_CALL(api_, cuEventRecord, EventOf(command), stream_);
    case SW_COMMAND_REPLAY: {
      const auto& replay = As<sw_replay_command>(command);
      return Recording::Of(replay.recording).Replay(replay, stream_);
    }
    default: throw Error(SW_UNSUPPORTED, "unknown type of command " + std::to_string(command.type));
  }
}

void Queue::Launch(const sw_dispatch_command& dispatch) {
  const Executable& executable = Executable::Of(dispatch.executable);
  if (executable.is_offloaded()) return executable.CallLibrary(dispatch, stream_);
  executable.Gather(dispatch, parameters_);
  const KernelLaunch launch = executable.LaunchOf(dispatch.workgroup_count, parameters_, pointers_,
                                                  dispatch.workgroup_size);
  const auto [x, y, z] = launch.grid;
  const auto [width, height, depth] = launch.block;
  SW_CUDA_CALL(api_, cuLaunchKernel, launch.function, x, y, z, width, height, depth, 0, stream_,
               launch.parameters, nullptr);
}

uint64_t Queue::Wait(uint64_t value, uint64_t timeout_ns) {
  const InContext current(device_.context());
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const uint64_t counter = Poll(value);
    const std::chrono::nanoseconds spent = std::chrono::steady_clock::now() - start;
    if (counter >= value || std::cmp_greater_equal(spent.count(), timeout_ns)) return counter;
    spent < kSpinTime ? std::this_thread::yield() : std::this_thread::sleep_for(kSleepTime);
  }
}

uint64_t Queue::Poll(uint64_t value) {
  const std::scoped_lock lock(mutex_);
  while (!in_flight_.empty()) {
    const Result result = api_.cuEventQuery(in_flight_.front().end.get());
    // Work that has ended stays good, whatever has happened to later batches.
    if (result == kNotReady || (result != kSuccess && counter_ >= value)) break;
    api_.Check(result, "cuEventQuery");
    spare_events_.push_back(std::move(in_flight_.front().end));
    counter_ = in_flight_.front().value;
    in_flight_.pop_front();
  }
  return counter_;
}

void Queue::Times(uint64_t value, std::span<sw_command_time> times) {
  const std::unique_ptr<Timestamps> timestamps = timed_.Require(value);
  const InContext current(device_.context());
  const std::scoped_lock lock(mutex_);
  std::vector<uint64_t> nanoseconds;
  for (OwnedEvent& timestamp : *timestamps) {
    float milliseconds = 0;
    if (last_timestamp_.get() != nullptr) {
      SW_CUDA_CALL(api_, cuEventElapsedTime, &milliseconds, last_timestamp_.get(), timestamp.get());
    }
    last_timestamp_ns_ += std::llround(1e6 * milliseconds);
    last_timestamp_ = std::move(timestamp);
    nanoseconds.push_back(last_timestamp_ns_);
  }
  clock_.Convert(nanoseconds, times);
}

uint64_t Queue::NativeHandle(std::string_view kind) const {
  return plugin::PickNative(kind, "a CUDA queue", {plugin::Native("CUstream", stream_)});
}

}  // namespace sw::cuda
