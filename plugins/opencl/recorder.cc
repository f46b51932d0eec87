#include "opencl/recorder.h"

#include <utility>
#include <vector>

#include "opencl/executable.h"
#include "opencl/memory.h"

namespace sw::opencl {
namespace {

// The queue's later commands follow `event`, or without one only its earlier commands.
Owned<cl_event> EnqueueBarrier(cl_command_queue queue, cl_event event) {
  cl_event passed = nullptr;
  const bool waits = event != nullptr;
  Check(Cl().clEnqueueBarrierWithWaitList(queue, waits ? 1 : 0, waits ? &event : nullptr, &passed),
        "clEnqueueBarrierWithWaitList");
  Owned<cl_event> owned(passed);
  Check(Cl().clFlush(queue), "clFlush");
  return owned;
}

class Recorder {
 public:
  explicit Recorder(cl_command_queue queue, Events* events = nullptr)
      : queue_(queue), events_(events) {}

  // Events cost time, so unless they are asked for only the last command gets one.
  Owned<cl_event> Run(Batch batch) {
    for (size_t i = 0; i < batch.size(); ++i) {
      is_last_ = i + 1 == batch.size();
      if (batch[i]->type == SW_COMMAND_COPY) {
        Copy(*reinterpret_cast<const sw_copy_command*>(batch[i]));
      } else if (batch[i]->type == SW_COMMAND_DISPATCH) {
        Dispatch(*reinterpret_cast<const sw_dispatch_command*>(batch[i]));
      } else {
        throw Error(SW_UNSUPPORTED, "unknown type of command " + std::to_string(batch[i]->type));
      }
      if (events_ != nullptr) (*events_)[i].reset(std::exchange(latest_, nullptr));
    }
    is_last_ = events_ == nullptr;
    ReturnToHost();
    if (events_ != nullptr) return EnqueueBarrier(queue_, nullptr);
    Owned<cl_event> end(end_);
    Check(Cl().clFlush(queue_), "clFlush");
    return end;
  }

  // Waits for what was enqueued before a failure. If that fails too, the device is lost.
  void Abandon() {
    is_last_ = false;
    try {
      ReturnToHost();
      Check(Cl().clFinish(queue_), "clFinish");
    } catch (const Error& error) {
      throw Error(SW_DEVICE_LOST, std::string("the device was lost: ") + error.what());
    }
  }

 private:
  cl_event* Event() {
    if (events_ != nullptr) return &latest_;
    return is_last_ && taken_.empty() ? &end_ : nullptr;
  }

  const Memory& TakeFromHost(sw_driver_memory* handle) {
    auto& memory = *reinterpret_cast<Memory*>(handle);
    if (memory.needs_unmapping()) {
      taken_.reserve(taken_.size() + 1);
      memory.EnqueueUnmap(queue_);
      taken_.push_back(&memory);
    }
    return memory;
  }

  void ReturnToHost() {
    while (!taken_.empty()) {
      const bool ends_batch = is_last_ && taken_.size() == 1;
      taken_.back()->EnqueueMap(queue_, CL_FALSE, ends_batch ? &end_ : nullptr);
      taken_.pop_back();
    }
  }

  void Copy(const sw_copy_command& copy) {
    const Memory& source = TakeFromHost(copy.source);
    const Memory& target = TakeFromHost(copy.target);
    const size_t from = source.offset() + copy.source_offset;
    const size_t to = target.offset() + copy.target_offset;
    if (source.buffer() != nullptr && target.buffer() != nullptr) {
      Check(Cl().clEnqueueCopyBuffer(queue_, source.buffer(), target.buffer(), from, to,
                                     copy.length, 0, nullptr, Event()),
            "clEnqueueCopyBuffer");
    } else if (source.buffer() != nullptr) {
      Check(Cl().clEnqueueReadBuffer(queue_, source.buffer(), CL_FALSE, from, copy.length,
                                     target.host_address() + to, 0, nullptr, Event()),
            "clEnqueueReadBuffer");
    } else if (target.buffer() != nullptr) {
      Check(Cl().clEnqueueWriteBuffer(queue_, target.buffer(), CL_FALSE, to, copy.length,
                                      source.host_address() + from, 0, nullptr, Event()),
            "clEnqueueWriteBuffer");
    } else {
      Check(Cl().clEnqueueSVMMemcpy(queue_, CL_FALSE, target.host_address() + to,
                                    source.host_address() + from, copy.length, 0, nullptr, Event()),
            "clEnqueueSVMMemcpy");
    }
  }

  void Dispatch(const sw_dispatch_command& dispatch) {
    auto& executable = *reinterpret_cast<Executable*>(dispatch.executable);
    for (uint32_t i = 0; i < executable.binding_count(); ++i) {
      TakeFromHost(dispatch.bindings[i].memory);
    }
    executable.Enqueue(queue_, dispatch, Event());
  }

  cl_command_queue queue_;
  Events* events_;
  cl_event latest_ = nullptr;
  std::vector<Memory*> taken_;  // unmapped for this batch
  bool is_last_ = false;
  cl_event end_ = nullptr;
};

}  // namespace

Owned<cl_event> Enqueue(CommandQueue& queue, Batch batch) {
  const std::scoped_lock lock(queue.mutex);
  if (batch.size() == 1 && batch[0]->type == SW_COMMAND_WAIT) {
    const uint64_t event = reinterpret_cast<const sw_semaphore_command*>(batch[0])->handle;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return EnqueueBarrier(queue.handle.get(), reinterpret_cast<cl_event>(event));
  }
  if (batch[0]->type == SW_COMMAND_SIGNAL) {
    throw Error(SW_UNSUPPORTED,
                "a device cannot signal a cl_event that exists already; enqueue a marker on the "
                "queue's cl_command_queue instead");
  }
  Recorder recorder(queue.handle.get());
  try {
    return recorder.Run(batch);
  } catch (...) {
    recorder.Abandon();
    throw;
  }
}

Owned<cl_event> EnqueueTimed(CommandQueue& queue, cl_command_queue profiling, Batch batch,
                             Events& events) {
  events.resize(batch.size());
  const std::scoped_lock lock(queue.mutex);
  Recorder recorder(profiling, &events);
  try {
    EnqueueBarrier(profiling, EnqueueBarrier(queue.handle.get(), nullptr).get());
    return EnqueueBarrier(queue.handle.get(), recorder.Run(batch).get());
  } catch (...) {
    recorder.Abandon();
    throw;
  }
}

}  // namespace sw::opencl
