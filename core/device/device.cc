#include "core/device/device.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/base/status.h"
#include "core/device/exit.h"
#include "core/device/recording.h"

namespace sw {

Device::Device(const sw_driver_table& driver, uint32_t index, bool is_adopted)
    : Object(kKind),
      index_(index),
      name_(absl::StrCat(driver.name, ":", index)),
      traits_(DeviceTraits::Query(driver, index, this)),
      driver_(driver, /*holds_up_exit=*/!traits_.synchronous),
      fork_generation_(ForkGeneration()),
      is_adopted_(is_adopted),
      default_stream_(streams_.emplace_back(std::make_unique<Stream>(*this)).get()),
      memory_(*this, SW_MEMORY_DEVICE),
      staging_(*this, SW_MEMORY_STAGING) {
  // A vendor's compiler may itself fork while a call holds the mutex, so only that of a CPU device
  // is taken. The child can only ask the others for their properties.
  OnFork({.before =
              [this] {
                if (traits_.synchronous) mutex_.lock();
              },
          .in_parent =
              [this] {
                if (traits_.synchronous) mutex_.unlock();
              },
          .in_child =
              [this] {
                if (!traits_.synchronous) {
                  std::construct_at(&mutex_);
                  return;
                }
                std::construct_at(&start_mutex_);
                std::construct_at(&close_mutex_);
                for (const std::unique_ptr<Stream>& stream : streams_) stream->ResetAfterFork();
                mutex_.unlock();
              }});
}

std::vector<Device::Property> Device::Properties() {
  const Pool::Statistics pool = memory_.statistics();
  const uint32_t spirv = traits_.native.spirv_version;
  return {
      {"driver", driver_.name},
      {"description", traits_.description},
      {"vendor", traits_.vendor},
      {"driver_version", traits_.driver_version},
      {"type", traits_.type},
      {"memory_bytes", traits_.memory_bytes},
      {"max_allocation_bytes", traits_.max_allocation_bytes},
      {"compute_units", traits_.compute_units},
      {"max_workgroup_size", traits_.max_workgroup_size},
      {"max_workgroup_count", traits_.max_workgroup_count},
      {"max_local_memory_bytes", traits_.max_local_memory_bytes},
      {"host_memory", int64_t{traits_.host_memory}},
      {"int8", int64_t{traits_.int8}},
      {"int16", int64_t{traits_.int16}},
      {"int64", int64_t{traits_.int64}},
      {"float64", int64_t{traits_.float64}},
      {"offloads", int64_t{driver_.offload_create != nullptr && SwitchSetting("offload", true)}},
      {"native_formats", traits_.native.formats},
      {"spirv_version", spirv == 0 ? "" : SpirvVersionName(spirv)},
      {"bytes_in_use", pool.bytes_in_use},
      {"peak_bytes_in_use", pool.peak_bytes_in_use},
      {"bytes_pooled", pool.bytes_pooled},
      {"allocations", pool.allocations},
      {"allocated_bytes", pool.allocated_bytes},
      {"compiled_kernels", counters_.compiled_kernels.load()},
      {"loaded_kernels", counters_.loaded_kernels.load()},
      {"dispatches", counters_.dispatches.load()},
      {"replayed_dispatches", counters_.replayed_dispatches.load()},
      {"offloaded_dispatches", counters_.offloaded_dispatches.load()},
      {"recordings", counters_.recordings.load()},
  };
}

sw_driver_device* Device::Handle() {
  if (!traits_.synchronous) WatchThisThreadForExit();
  CheckUsable();
  if (started_) return handle_;
  const std::scoped_lock lock(start_mutex_);
  if (started_) return handle_;
  std::list<Device*> entry = {this};  // Nothing may fail once the driver has started it.
  sw_driver_device* handle = nullptr;
  ThrowIfFailed(driver_.device_create(driver_.self, index_, &handle), name_);
  handle_ = handle;
  started_ = true;
  if (!traits_.synchronous) CloseAtExit(std::move(entry));
  return handle;
}

bool Device::CanCallDriver() const {
  return state_ == State::kOpen &&
         (traits_.synchronous || (fork_generation_ == ForkGeneration() && !IsShutOut()));
}

void Device::CheckState() const {
  if (CanCallDriver()) return;
  if (is_released()) Fail(SW_INVALID_STATE, name_, " has been closed");
  if (state_ == State::kExiting || IsShutOut()) {
    Fail(SW_INVALID_STATE, name_, " is closed, since the process is exiting");
  }
  Fail(SW_INVALID_STATE, name_, " cannot be used in a forked child: its driver was loaded before ",
       "the fork. Start the child with spawn or exec");
}

uint64_t Device::NativeHandle(const char* kind, sw_driver_queue* queue, sw_driver_memory* memory) {
  if (driver_.native_handle == nullptr) Fail(SW_NOT_FOUND, name_, " has no native handles");
  uint64_t value = 0;
  ThrowIfFailed(driver_.native_handle(Handle(), queue, memory, kind, &value), name_);
  return value;
}

// A program that makes a queue for each job must not get ever further ahead of the device.
void Device::LimitBusySpareStreams() {
  constexpr size_t kMostBusy = 8;
  std::unique_lock lock(mutex_);
  if (spare_streams_.size() < kMostBusy ||
      std::ranges::any_of(spare_streams_, &Stream::IsFreshLocked) ||
      std::ranges::any_of(streams_, &Stream::AwaitsCallerLocked)) {
    return;
  }
  Stream& oldest = *spare_streams_.front();
  lock.unlock();
  oldest.WaitForAll(Deadline::Never());
}

Stream& Device::BorrowStream() {
  CheckUsable();
  LimitBusySpareStreams();
  const std::scoped_lock lock(mutex_);
  const auto spare = std::ranges::find_if(spare_streams_, &Stream::IsFreshLocked);
  if (spare == spare_streams_.end()) {
    spare_streams_.reserve(streams_.size() + 1);  // so that returning it cannot fail
    return *streams_.emplace_back(std::make_unique<Stream>(*this));
  }
  Stream& stream = **spare;
  spare_streams_.erase(spare);
  return stream;
}

void Device::ReturnStream(Stream& stream) {
  if (&stream == default_stream_ || !CanCallDriver()) return;
  stream.Abandon();
  const std::scoped_lock lock(mutex_);
  spare_streams_.push_back(&stream);
}

template <typename Visit>
void Device::ForEachStream(const Visit& visit) {
  std::unique_lock lock(mutex_);
  const size_t count = streams_.size();
  for (size_t i = 0; i < count; ++i) {
    Stream& stream = *streams_[i];
    lock.unlock();
    visit(stream);
    lock.lock();
  }
}

void Device::Synchronize(const Deadline& deadline) {
  if (is_released()) return;
  CheckUsable();
  ForEachStream([&](Stream& stream) { stream.Synchronize(deadline); });
}

void Device::Reclaim(bool wait) {
  CheckUsable();
  ForEachStream([&](Stream& stream) { wait ? stream.Drain() : stream.Poll(); });
}

void Device::Trim() {
  CheckUsable();
  Cache::TrimAll(*this);  // It comes first, since traces hold arrays.
  memory_.Trim();
  staging_.Trim();
  ReleaseFreeHeap();
}

void Device::Close() {
  if (!is_adopted_) Fail(SW_INVALID_ARGUMENT, "only an adopted device can be closed, not ", name_);
  if (is_released()) return;
  // Without the lock, since this runs the deleters of buffers.
  ForEachStream([&](Stream& stream) { stream.WaitForAll(Deadline::Never()); });
  memory_.Trim();
  staging_.Trim();

  const std::scoped_lock lock(close_mutex_);
  if (is_released()) return;
  if (const int64_t blocks = counters_.driver_blocks; blocks != 0) {
    Fail(SW_INVALID_STATE, "cannot close ", name_, " while its buffers are alive: release the ",
         blocks, " that remain, with their views and the functions that hold them");
  }
  // While the device is open, so that a kernel that another thread releases is destroyed there.
  Recording::DestroyAll(*this);
  Executable::DestroyAll(*this);
  state_ = State::kReleased;
  ForEachStream([&](Stream& stream) { stream.ReleaseQueue(); });
  driver_.device_destroy(started_handle());
  op_plans_.Clear();
  kernels_.Clear();
}

Ticket Device::WindDown(bool closes) {
  if (!CanCallDriver()) return 0;
  const std::scoped_lock lock(close_mutex_);
  if (is_released()) return 0;
  if (closes) state_ = State::kExiting;
  Ticket progress = 0;
  ForEachStream([&](Stream& stream) { progress += stream.Close(); });
  return progress;
}

Ref<Queue> Queue::Create(Device& device) {
  // Unlike MakeRef, this has its memory before it borrows the stream.
  return Ref<Queue>::Adopt(new Queue(device.BorrowStream()));
}

Stream& StreamFor(Device& device, const Queue* queue) {
  if (queue == nullptr) return device.default_stream();
  if (&queue->stream().device() != &device) {
    Fail(SW_INVALID_ARGUMENT, "the queue is on ", queue->stream().device().name(),
         " but the data is on ", device.name());
  }
  return queue->stream();
}

}  // namespace sw
