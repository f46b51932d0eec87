// Keeps each submission to an asynchronous device short. A GPU's kernel driver has a watchdog that
// resets the device when one runs for long: after 2 s on amdgpu and 5 s on xe.
//
// A command's cost is its time on one CPU core. Each executable has a speed, which is its cost for
// each nanosecond on the device. That begins at what the slowest devices reach, and then follows
// the times at which the host sees batches end. A plan cuts a long dispatch into ranges of
// workgroups, and a stream ends a batch before it would take too long. Neither changes any result.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/device/command.h"
#include "core/device/traits.h"

namespace sw {

// What a submission is planned to take at most. The rest is a margin for wrong estimates.
inline constexpr double kLongestSubmissionNs = 200e6;

// The time of a cheaper dispatch tells of latency, or of a compiler that runs late, and not of
// speed.
inline constexpr uint64_t kLeastTellingCost = 1'000'000;

// The speed of an executable that has not been measured.
double AssumedSpeed(const DeviceTraits& device);

// The time that a command is expected to take on its device.
double ExpectedNs(const Command& command);
double ExpectedNs(const Recording& recording);

// How many of a dispatch's workgroups one command should have at most.
int64_t WorkgroupsPerCommand(const DeviceTraits& device, const Executable& executable,
                             int64_t group_count, double group_cost);

// The same commands with each long copy in pieces; empty if there is no long copy.
std::vector<Command> SplitLongCopies(std::span<const Command> commands);

// Corrects the speeds of executables from one stream's batches. Needs the device's mutex.
//
// The host may see a batch end late, which only makes it seem slow, so that is proof of a least
// speed. Only a long wait for it is proof of a lower one.
class SpeedMeter {
 public:
  static int64_t Now();

  // The host has waited so long for the driver, with work in flight all the while.
  void NoteWait(int64_t start, int64_t end);
  // For each batch that was seen to end at `now`, in order; then EndRound.
  void NoteEnd(std::span<const Command> commands, int64_t submitted_at, int64_t now);
  // How many times as long as expected those batches took, if that was too long.
  std::optional<double> EndRound();
  // For each of those batches, after such an overrun.
  static void LowerSpeeds(std::span<const Command> commands, double overrun);

 private:
  // Successive commands of one executable, such as the pieces of a dispatch.
  struct Run {
    const Executable* executable = nullptr;
    double cost = 0;
    int64_t submitted_at = 0;
  };

  Run run_;
  double expected_ns_ = 0;
  int64_t waited_ns_ = 0;
  int64_t waited_until_ = 0;
};

}  // namespace sw
