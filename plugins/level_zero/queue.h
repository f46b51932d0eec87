// An in-order queue over a compute engine and, where the device has one, a copy engine.
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "common/hang_watch.h"
#include "common/timing.h"
#include "level_zero/submission.h"

namespace sw::level_zero {

class Queue {
 public:
  explicit Queue(const Device& device);

  // As queue_submit, queue_wait and queue_times. The last two may also run during Submit.
  void Submit(Batch batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns);
  void Times(uint64_t value, std::span<sw_command_time> times);
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  struct Engine {
    Engine(const Device& device, uint32_t ordinal);

    uint32_t group;
    Owned<ze_command_queue_handle_t> queue;
    // All that were ever made. One is free when nothing else refers to it: no batch in flight, and
    // no waiting thread. References to them change only under the mutex.
    std::vector<std::shared_ptr<Submission>> submissions;
  };

  struct InFlight {
    uint64_t value;
    std::shared_ptr<Submission> submission;
    std::shared_ptr<Submission> previous;  // whose event it may be waiting for
    bool awaits_application;               // and so may never end, though nothing has hung
  };

  Engine& EngineFor(Batch batch);
  std::shared_ptr<Submission> TakeSubmission(Engine& engine);
  ze_result_t LookForHang();

  const Device& device_;
  CopyKernels copy_kernels_;
  Engine compute_;
  std::optional<Engine> copy_;  // made when first needed
  plugin::TimedBatches<Timestamps> timed_;
  plugin::TickClock clock_;

  std::mutex mutex_;
  std::deque<InFlight> in_flight_;  // oldest first
  uint64_t counter_ = 0;
  plugin::HangWatch<ze_result_t> hang_watch_;
};

}  // namespace sw::level_zero
