// CUDA's devices, and which of ours is the same GPU. All work is in a GPU's primary context, which
// is the one that CUDA's runtime uses, and so PyTorch, CuPy and JAX.
#pragma once

#include <atomic>
#include <string>

#include "core/exchange/cuda_api.h"

namespace sw {
class Device;
}  // namespace sw

namespace sw::cuda {

// A count that any thread may raise, and none lowers.
class RisingCount {
 public:
  uint64_t value() const { return value_; }
  void RaiseTo(uint64_t value);

 private:
  std::atomic<uint64_t> value_ = 0;
};

// Lives for good.
class Gpu {
 public:
  // Null unless CUDA has the device and can import its memory. Opens CUDA's library only if the
  // device exports memory.
  static Gpu* Of(Device& device);
  // Our first device that is CUDA's device of that number. Fails with the reason if there is none.
  static Device& DeviceAt(int ordinal);
  // Waits for each GPU on which anybody has started the primary context, and starts none.
  static void SynchronizeAll();

  explicit Gpu(int ordinal);

  int ordinal() const { return ordinal_; }
  const std::string& uuid() const { return uuid_; }
  // Starts it if need be.
  void* Context();

  // Waits for all the context's streams. Such waits are numbered as they begin.
  Result Synchronize();
  uint64_t next_wait() const { return waits_begun_ + 1; }
  // Whether the work that was started before that wait is known to have ended.
  bool HasWaited(uint64_t wait) const { return wait <= last_wait_done_.value(); }

 private:
  const int ordinal_;
  int handle_ = 0;
  std::string uuid_;
  std::atomic<void*> context_ = nullptr;
  std::atomic<uint64_t> waits_begun_ = 0;
  RisingCount last_wait_done_;
};

// Makes a GPU's context the thread's current one for a while.
class InContext {
 public:
  explicit InContext(Gpu& gpu);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();
};

}  // namespace sw::cuda
