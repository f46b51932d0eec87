// An in-order queue, whose counter follows the event at the end of each batch.
#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "opencl/recorder.h"

namespace sw::opencl {

class Queue {
 public:
  explicit Queue(const Device& device) : commands_(device.MakeQueue()) {}

  // As queue_submit and queue_wait. Wait may run on any thread, also during Submit.
  void Submit(Batch batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns);

 private:
  struct Submission {
    uint64_t value;
    Owned<cl_event> end;
  };

  uint64_t Counter();
  void Block(uint64_t value);

  std::shared_ptr<CommandQueue> commands_;
  std::mutex mutex_;
  // Oldest first. A thread that waits for one shares it.
  std::list<std::shared_ptr<Submission>> running_;
  uint64_t counter_ = 0;
};

}  // namespace sw::opencl
