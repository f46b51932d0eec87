#include "core/device/pace.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>
#include <utility>

#include "core/device/recording.h"

namespace sw {
namespace {

// Workgroups that keep all of a device busy. Fewer would take just as long.
int64_t FullWave(const DeviceTraits& device) {
  constexpr int64_t kGroupsPerUnit = 4;
  constexpr int64_t kUsualUnits = 16;
  const bool is_known = device.compute_units > 1;
  if (device.type != "cpu") return kGroupsPerUnit * (is_known ? device.compute_units : kUsualUnits);
  static const int64_t kCores = std::max(std::thread::hardware_concurrency(), 1U);
  return is_known ? device.compute_units : kCores;
}

bool IsLongCopy(const Command& command) {
  return command.is_copy() && ExpectedNs(command) > kLongestSubmissionNs;
}

}  // namespace

// A compute unit of a small GPU reaches about a tenth of a core in float64.
double AssumedSpeed(const DeviceTraits& device) {
  constexpr double kSpeedOfUnit = 0.05;
  return kSpeedOfUnit * std::max(static_cast<double>(device.compute_units), 1.0);
}

double ExpectedNs(const Recording& recording) {
  double total = 0;
  for (const auto& [executable, cost] : recording.shares()) {
    total += static_cast<double>(cost) / executable->speed();
  }
  return total;
}

double ExpectedNs(const Command& command) {
  if (command.recording) return ExpectedNs(*command.recording);
  return static_cast<double>(command.cost) / (command.executable ? command.executable->speed() : 1);
}

int64_t WorkgroupsPerCommand(const DeviceTraits& device, const Executable& executable,
                             int64_t group_count, double group_cost) {
  // A wild estimate must not make ever more commands. So many last for hours under any watchdog.
  constexpr double kMostPieces = 4096;
  if (device.synchronous) return device.max_workgroup_count;
  const auto groups = static_cast<double>(group_count);
  const double fitting = kLongestSubmissionNs * executable.speed() / group_cost;
  if (groups <= fitting) return device.max_workgroup_count;
  const int64_t wave = FullWave(device);
  const auto wanted = static_cast<int64_t>(std::max(fitting, std::ceil(groups / kMostPieces)));
  return std::min(std::max<int64_t>(wanted / wave, 1) * wave, device.max_workgroup_count);
}

std::vector<Command> SplitLongCopies(std::span<const Command> commands) {
  constexpr uint64_t kPieceBytes = uint64_t{1} << 30;
  std::vector<Command> split;
  if (std::ranges::none_of(commands, IsLongCopy)) return split;
  for (const Command& command : commands) {
    if (!IsLongCopy(command)) {
      split.push_back(command);
      continue;
    }
    const Range& source = command.ranges[0];
    const Range& target = command.ranges[1];
    for (uint64_t done = 0; done < source.length; done += kPieceBytes) {
      split.push_back(Command::Copy(*source.allocation, source.offset + done, *target.allocation,
                                    target.offset + done,
                                    std::min(kPieceBytes, source.length - done)));
      split.back().name = command.name;
    }
  }
  return split;
}

int64_t SpeedMeter::Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Several threads may wait at once.
void SpeedMeter::NoteWait(int64_t start, int64_t end) {
  if (end <= waited_until_) return;
  waited_ns_ += end - std::max(start, waited_until_);
  waited_until_ = end;
}

void SpeedMeter::NoteEnd(std::span<const Command> commands, int64_t submitted_at, int64_t now) {
  // A full batch of cheaper commands is short at any speed, so measuring them would only cost time.
  constexpr uint64_t kLeastMeasuredCost = 1000;
  const auto speed_since = [now](double cost, int64_t start) {
    return cost / static_cast<double>(std::max<int64_t>(now - start, 1));
  };
  const auto measure = [&](Executable* executable, uint64_t whole_cost) {
    if (executable == nullptr || whole_cost < kLeastMeasuredCost) return;
    const auto cost = static_cast<double>(whole_cost);
    if (run_.executable != executable) run_ = {executable, 0, submitted_at};
    run_.cost += cost;
    executable->set_speed(std::max({executable->speed(), speed_since(cost, submitted_at),
                                    speed_since(run_.cost, run_.submitted_at)}));
  };
  for (const Command& command : commands) {
    expected_ns_ += command.expected_ns;
    if (command.recording) {
      for (const auto& [executable, cost] : command.recording->shares()) measure(executable, cost);
    } else {
      measure(command.executable.get(), command.cost);
    }
  }
}

std::optional<double> SpeedMeter::EndRound() {
  const auto waited = static_cast<double>(std::exchange(waited_ns_, 0));
  const double expected = std::exchange(expected_ns_, 0);
  run_ = {};
  if (expected == 0 || waited < std::max(2 * expected, kLongestSubmissionNs)) return std::nullopt;
  return waited / expected;
}

// It cannot tell which command was slow. The others soon prove their speed again.
void SpeedMeter::LowerSpeeds(std::span<const Command> commands, double overrun) {
  for (const Command& command : commands) {
    if (!command.executable || command.cost < kLeastTellingCost) continue;
    const double speed = static_cast<double>(command.cost) / (command.expected_ns * overrun);
    command.executable->set_speed(std::min(command.executable->speed(), speed));
  }
}

}  // namespace sw
