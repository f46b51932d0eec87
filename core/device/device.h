// One device of a driver, with its streams, memory pools and caches. It is never destroyed.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/base/cache.h"
#include "core/base/deadline.h"
#include "core/base/object.h"
#include "core/device/driver_entries.h"
#include "core/device/stream.h"
#include "core/device/traits.h"
#include "core/memory/pool.h"

namespace sw {

class Device : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_DEVICE;

  bool lives_for_good() const override { return true; }

  struct Property {
    const char* name;
    std::variant<int64_t, std::string> value;
  };

  struct Counters {
    std::atomic<int64_t> compiled_kernels = 0;
    std::atomic<int64_t> loaded_kernels = 0;
    std::atomic<int64_t> dispatches = 0;
    std::atomic<int64_t> replayed_dispatches = 0;
    std::atomic<int64_t> offloaded_dispatches = 0;
    std::atomic<int64_t> recordings = 0;     // that the driver holds
    std::atomic<int64_t> driver_blocks = 0;  // of memory, that the driver has not yet freed
  };

  Device(const sw_driver_table& driver, uint32_t index, bool is_adopted = false);

  const std::string& name() const { return name_; }
  uint32_t index() const { return index_; }
  bool is_adopted() const { return is_adopted_; }
  const DeviceTraits& traits() const { return traits_; }
  std::vector<Property> Properties();

  const DriverEntries& driver() const { return driver_; }
  // Starts the device if need be. Fails unless it is usable.
  sw_driver_device* Handle();
  // For releasing what the device has made.
  sw_driver_device* started_handle() const { return handle_; }
  // A GPU's library does not survive a fork, and is torn down at exit.
  bool CanCallDriver() const;
  void CheckUsable() const {
    if (!traits_.synchronous || state_ != State::kOpen) CheckState();
  }
  // Of the queue or the memory if one is given, and otherwise of the device.
  uint64_t NativeHandle(const char* kind, sw_driver_queue* queue = nullptr,
                        sw_driver_memory* memory = nullptr);

  // Lets go of an adopted context. No other thread may be using the device.
  void Close();
  bool is_released() const { return state_ == State::kReleased; }
  // At exit: waits for the work that the driver has been given, and perhaps refuses more. Returns a
  // number that grows whenever work ends.
  Ticket WindDown(bool closes);

  Stream& default_stream() { return *default_stream_; }
  // A stream that nothing else uses, until it is given back.
  Stream& BorrowStream();
  void ReturnStream(Stream& stream);
  void Synchronize(const Deadline& deadline);
  // Lets go of what finished work held. With `wait`, first waits for all work that can run.
  void Reclaim(bool wait);
  // Gives back the memory of the pools, and of all that is cached for the device and quick to make.
  void Trim();
  // Holds off Close and WindDown, so that a thread of our own can call the driver safely.
  [[nodiscard]] std::unique_lock<std::mutex> KeepOpen() { return std::unique_lock(close_mutex_); }

  Pool& memory() { return memory_; }
  Pool& staging() { return staging_; }
  Cache& kernels() { return kernels_; }
  Cache& op_plans() { return op_plans_; }
  Counters& counters() { return counters_; }

  // Whether the device is synchronous, and no work on it has ever been held back or has failed.
  // Then every history is empty, which can be known without the mutex.
  bool has_no_history() const { return has_no_history_.load(std::memory_order_acquire); }
  void BeginHistory() { has_no_history_.store(false, std::memory_order_release); }

  // Guards the streams, the pools and each allocation's history.
  std::mutex& mutex() { return mutex_; }

 private:
  enum class State { kOpen, kExiting, kReleased };

  // Needs no memory, and holds no lock during a visit.
  template <typename Visit>
  void ForEachStream(const Visit& visit);
  void LimitBusySpareStreams();
  void CheckState() const;

  const uint32_t index_;
  const std::string name_;
  const DeviceTraits traits_;
  const DriverEntries driver_;
  const uint32_t fork_generation_;
  const bool is_adopted_;

  std::mutex start_mutex_;
  std::atomic<sw_driver_device*> handle_ = nullptr;
  std::atomic<bool> started_ = false;
  std::atomic<State> state_ = State::kOpen;
  std::mutex close_mutex_;
  std::atomic<bool> has_no_history_ = traits_.synchronous;

  std::mutex mutex_;
  std::vector<std::unique_ptr<Stream>> streams_;
  std::vector<Stream*> spare_streams_;
  Stream* default_stream_;

  Pool memory_;
  Pool staging_;
  Cache kernels_{{.entries = 2048, .bytes = 64 << 20}};
  Cache op_plans_{{.entries = 4096, .bytes = 64 << 20}};
  Counters counters_;
};

// The public face of a stream.
class Queue : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_QUEUE;

  static Ref<Queue> Default(Device& device) { return MakeRef<Queue>(device.default_stream()); }
  static Ref<Queue> Create(Device& device);

  explicit Queue(Stream& stream) : Object(kKind), stream_(stream) {}
  ~Queue() override { stream_.device().ReturnStream(stream_); }

  Stream& stream() const { return stream_; }

 private:
  Stream& stream_;
};

// The stream of `queue`, which must be one of `device`; or the default one.
Stream& StreamFor(Device& device, const Queue* queue);

}  // namespace sw
