// An in-order queue, whose counter follows the event at the end of each batch.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string_view>

#include "common/hang_watch.h"
#include "common/timing.h"
#include "opencl/recorder.h"

namespace sw::opencl {

class Queue {
 public:
  explicit Queue(const Device& device) : device_(device), commands_(device.MakeQueue()) {}

  // As queue_submit, queue_wait and queue_times. The last two may also run during Submit.
  void Submit(Batch batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns);
  void Times(uint64_t value, std::span<sw_command_time> times);
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  struct Submission {
    uint64_t value;
    bool awaits_application;  // and so may never end, though nothing has hung
    Owned<cl_event> end;
  };

  Owned<cl_event> StartTimed(Batch batch, uint64_t value);
  uint64_t Counter();
  void LookForHang(const Submission& oldest);
  void Block(uint64_t value);

  const Device& device_;
  std::shared_ptr<CommandQueue> commands_;
  Owned<cl_command_queue> profiling_;  // made for the first timed batch
  plugin::TimedBatches<Events> timed_;
  std::mutex mutex_;
  // Oldest first. A thread that waits for one shares it.
  std::list<std::shared_ptr<Submission>> running_;
  uint64_t counter_ = 0;
  plugin::HangWatch<cl_int> hang_watch_;
};

}  // namespace sw::opencl
