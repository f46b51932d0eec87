#include "core/device/device.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/status.h"

namespace sw {
namespace {

struct StartedDevices {
  std::mutex mutex;
  std::vector<Device*> devices;
};

StartedDevices& Started() {
  static auto* const started = new StartedDevices();
  return *started;
}

// Nearly always the main thread, which is the one that exits.
const std::thread::id kLoadingThread = std::this_thread::get_id();

}  // namespace

Device::Device(const sw_driver_table& driver, uint32_t index)
    : Object(kKind),
      driver_(driver),
      index_(index),
      name_(absl::StrCat(driver.name, ":", index)),
      traits_(DeviceTraits::Query(driver, index, this)),
      fork_generation_(ForkGeneration()),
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
  };
}

sw_driver_device* Device::Handle() {
  // A vendor's compiler makes static objects as it goes, and exit destroys those before it reaches
  // CloseAllAtExit, while work in flight may still need them. Only the exiting thread's own objects
  // are destroyed earlier. The devices stay open, for the program's exit handlers.
  struct WaitAtExit {
    ~WaitAtExit() {
      const std::scoped_lock lock(Started().mutex);
      for (Device* device : Started().devices) {
        if (!device->CanCallDriver()) continue;
        for (Stream* stream : device->Streams()) stream->Close();
      }
    }
  };
  if (!traits_.synchronous && std::this_thread::get_id() == kLoadingThread) {
    thread_local const WaitAtExit wait_at_exit;
  }

  CheckUsable();
  if (started_) return handle_;
  const std::scoped_lock lock(start_mutex_);
  if (started_) return handle_;
  sw_driver_device* handle = nullptr;
  ThrowIfFailed(driver_.device_create(driver_.self, index_, &handle), name_);
  handle_ = handle;
  started_ = true;
  if (!traits_.synchronous) {
    const std::scoped_lock started_lock(Started().mutex);
    Started().devices.push_back(this);
    // Registered after the vendor's own handlers, so that it runs before them.
    std::atexit(CloseAllAtExit);
  }
  return handle;
}

bool Device::CanCallDriver() const {
  return traits_.synchronous || (!closed_ && fork_generation_ == ForkGeneration());
}

void Device::CheckUsable() const {
  if (CanCallDriver()) return;
  if (closed_) Fail(SW_INVALID_STATE, name_, " is closed, since the process is exiting");
  Fail(SW_INVALID_STATE, name_, " cannot be used in a forked child: its driver was loaded before ",
       "the fork. Start the child with spawn or exec");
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

void Device::Synchronize(const Deadline& deadline) {
  CheckUsable();
  for (Stream* stream : Streams()) stream->Synchronize(deadline);
}

void Device::Reclaim(bool wait) {
  CheckUsable();
  for (Stream* stream : Streams()) wait ? stream->Drain() : stream->Poll();
}

std::vector<Stream*> Device::Streams() {
  const std::scoped_lock lock(mutex_);
  std::vector<Stream*> streams(streams_.size());
  std::ranges::transform(streams_, streams.begin(), &std::unique_ptr<Stream>::get);
  return streams;
}

void Device::CloseAllAtExit() {
  const std::scoped_lock lock(Started().mutex);
  for (Device* device : Started().devices) {
    if (!device->CanCallDriver()) continue;
    device->closed_ = true;
    for (Stream* stream : device->Streams()) stream->Close();
  }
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
