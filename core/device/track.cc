#include "core/device/track.h"

#include <algorithm>
#include <vector>

#include "core/base/log.h"
#include "core/base/status.h"
#include "core/base/timeline.h"
#include "core/device/batch.h"
#include "core/device/device.h"
#include "core/device/recording.h"

namespace sw {
namespace {

timeline::Event EventOf(const Command& command, const Device& device, uint64_t batch) {
  const std::string_view category = command.executable ? "kernel" : "copy";
  return {.category = category,
          .name = command.name && !command.name->empty() ? *command.name : category,
          .device = device.name(),
          .bytes = command.executable ? 0 : command.ranges[0].length,
          .batch = batch};
}

}  // namespace

int Track::NextNumber() {
  static std::atomic<int> last = 0;
  return ++last;
}

std::string Track::Name() const {
  if (this == &device_.default_stream().track()) return device_.name() + " default queue";
  return absl::StrCat(device_.name(), " queue ", number_);
}

void Track::Run(sw_driver_queue* queue, std::span<const Command> commands) const {
  const std::string name = Name();
  for (const Command& command : ExpandReplays(commands)) {
    const int64_t start = timeline::Now();
    SubmitBatch(device_, queue, {&command, 1}, 0);
    timeline::Record(EventOf(command, device_, 0), start, timeline::Now(), name);
  }
}

int64_t Track::Submit(sw_driver_queue* queue, std::span<const Command> commands,
                      uint64_t value) const {
  const timeline::Span span(
      {.category = "submit", .name = "submit", .device = device_.name(), .batch = value});
  const int64_t now = timeline::Now();
  SubmitBatch(device_, queue, ExpandReplays(commands), value,
              device_.driver().queue_times != nullptr ? SW_COMMAND_FLAG_TIMED : 0);
  return now;
}

void Track::Record(sw_driver_queue* queue, std::span<const Command> commands, uint64_t value,
                   int64_t submitted_at) noexcept {
  const int64_t now = timeline::Now();
  const int64_t earliest = std::max(submitted_at, last_end_);
  try {
    try {
      const auto get_times = device_.driver().queue_times;
      if (get_times == nullptr) Fail(SW_UNSUPPORTED, "its driver gives none");
      const std::vector<Command> timed = ExpandReplays(commands);
      std::vector<sw_command_time> times(timed.size());
      ThrowIfFailed(get_times(queue, value, static_cast<uint32_t>(times.size()), times.data()));
      RecordCommands(timed, times, value, earliest, now);
    } catch (const Error& error) {
      timeline::Record(
          {.category = "batch", .name = "batch", .device = device_.name(), .batch = value},
          earliest, now, Name());
      last_end_ = now;
      if (std::exchange(has_warned_, true)) return;
      Log(SW_LOG_WARNING,
          absl::StrCat("the timeline lacks the times of ", device_.name(), ": ", error.what())
              .c_str());
    }
  } catch (const std::exception&) {
    Log(SW_LOG_WARNING, "the timeline lacks a batch: out of host memory");
  }
}

// No batch starts before it is submitted, so the largest offset that this has called for is right
// to within the quickest submission. None ends after it is seen to, which corrects for drift.
void Track::RecordCommands(std::span<const Command> commands,
                           std::span<const sw_command_time> times, uint64_t value, int64_t earliest,
                           int64_t latest) {
  // Unsigned, since the device's clock may start anywhere.
  const uint64_t origin = times.front().start;
  const auto since_origin = [&](uint64_t time) { return static_cast<int64_t>(time - origin); };
  int64_t start = clock_offset_ ? static_cast<int64_t>(origin + *clock_offset_) : earliest;
  start = std::max(earliest, std::min(start, latest - since_origin(times.back().end)));
  clock_offset_ = static_cast<int64_t>(start - origin);

  const std::string name = Name();
  last_end_ = earliest;
  for (size_t i = 0; i < commands.size(); ++i) {
    const int64_t from = std::clamp(start + since_origin(times[i].start), last_end_, latest);
    last_end_ = std::clamp(start + since_origin(times[i].end), from, latest);
    timeline::Record(EventOf(commands[i], device_, value), from, last_end_, name);
  }
}

}  // namespace sw
