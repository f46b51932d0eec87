// A queue on a stream, with an event at the end of each batch. A stream runs its commands in order,
// so barriers need nothing.
//
// The stream is the application's, or a blocking one of the plugin's. CUDA keeps those in order
// with its legacy default stream, on which most libraries work, so sharing memory with them takes
// neither events nor waits.
#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "common/timing.h"
#include "cuda/executable.h"

namespace sw::cuda {

class Queue {
 public:
  explicit Queue(const Device& device);

  // As queue_submit, queue_wait and queue_times. The last two may also run during Submit.
  void Submit(std::span<const sw_command* const> batch, uint64_t value);
  uint64_t Wait(uint64_t value, uint64_t timeout_ns);
  void Times(uint64_t value, std::span<sw_command_time> times);
  uint64_t NativeHandle(std::string_view kind) const;

 private:
  struct InFlight {
    uint64_t value;
    OwnedEvent end;
  };
  // One before each command of a timed batch, and one after the last.
  using Timestamps = std::vector<OwnedEvent>;

  OwnedEvent TakeEvent();
  void Enqueue(std::span<const sw_command* const> batch, Timestamps* timestamps);
  void Enqueue(const sw_command& command);
  void Launch(const sw_dispatch_command& dispatch);
  uint64_t Poll(uint64_t value);

  const Device& device_;
  const Api& api_;
  Owned<Stream, &Api::cuStreamDestroy> own_stream_;
  Stream stream_;
  // For one launch at a time.
  Parameters parameters_;
  std::vector<void*> pointers_;

  plugin::TimedBatches<Timestamps> timed_;
  plugin::TickClock clock_{1, 64};
  OwnedEvent last_timestamp_;  // CUDA measures only the time between two events
  uint64_t last_timestamp_ns_ = 0;

  std::mutex mutex_;
  std::deque<InFlight> in_flight_;  // oldest first
  std::vector<OwnedEvent> spare_events_;
  uint64_t counter_ = 0;
};

}  // namespace sw::cuda
