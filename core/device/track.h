// A stream's track in the timeline: its commands, with the device's times on the host's clock. Each
// dispatch of a replay has an event of its own.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/device/command.h"

namespace sw {

class Track {
 public:
  explicit Track(Device& device) : device_(device) {}

  // As SubmitBatch, for a synchronous device: runs and records the commands one by one.
  void Run(sw_driver_queue* queue, std::span<const Command> commands) const;
  // As SubmitBatch, for any other. Returns the time to pass to Record.
  int64_t Submit(sw_driver_queue* queue, std::span<const Command> commands, uint64_t value) const;
  // Once the batch has been seen to end. Batches come in order, and one at a time.
  void Record(sw_driver_queue* queue, std::span<const Command> commands, uint64_t value,
              int64_t submitted_at) noexcept;

 private:
  static int NextNumber();

  std::string Name() const;
  void RecordCommands(std::span<const Command> commands, std::span<const sw_command_time> times,
                      uint64_t value, int64_t earliest, int64_t latest);

  Device& device_;
  const int number_ = NextNumber();
  std::optional<int64_t> clock_offset_;  // the host's time less the device's
  int64_t last_end_ = 0;
  bool has_warned_ = false;
};

}  // namespace sw
