#include "core/device/batch.h"

#include <algorithm>

#include "absl/container/fixed_array.h"
#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/recording.h"

namespace sw {
namespace {

bool Conflict(const Range& a, const Range& b) {
  if (!a.writes() && !b.writes()) return false;
  if (a.allocation.get() == b.allocation.get()) {
    return a.offset < b.offset + b.length && b.offset < a.offset + a.length;
  }
  return (a.allocation->is_foreign() && b.allocation->is_foreign()) ||
         a.allocation->ExtentOf(a.offset, a.length)
             .Overlaps(b.allocation->ExtentOf(b.offset, b.length));
}

// A replay has too many ranges to compare, so it lies between barriers.
bool DependsOnAny(const Command& command, std::span<const Command> earlier) {
  for (const Command& other : earlier) {
    if (command.recording || other.recording) return true;
    for (const Range& range : command.ranges) {
      const auto conflicts = [&](const Range& theirs) { return Conflict(range, theirs); };
      if (std::ranges::any_of(other.ranges, conflicts)) return true;
    }
  }
  return false;
}

// Imported memory may be the same under two names, which no recording's barriers allow for.
bool MayHideAliases(const Command& replay) {
  int imported = 0;
  bool is_written = false;
  for (const Range& range : replay.ranges) {
    if (!range.allocation->is_foreign()) continue;
    ++imported;
    is_written = is_written || range.writes();
  }
  return imported > 1 && is_written;
}

// The commands of a batch as its driver sees them. They point into this and into the core's.
class EncodedBatch {
 public:
  struct Size {
    void Add(const Command& command, bool is_written_out) {
      const Recording* recording = is_written_out ? command.recording.get() : nullptr;
      commands += recording != nullptr ? recording->dispatches().size() : 1;
      bindings += command.ranges.size() + (recording != nullptr ? recording->binding_count() : 0);
      words += recording != nullptr ? recording->varying_word_count() : 0;
    }

    size_t commands = 0;
    size_t bindings = 0;
    size_t words = 0;
  };

  explicit EncodedBatch(const Size& size)
      : commands_(size.commands),
        pointers_(size.commands),
        bindings_(size.bindings),
        words_(size.words) {}

  std::span<const sw_command* const> commands() const { return {pointers_.data(), count_}; }

  void AddCopy(const Command& command, uint32_t flags) {
    const Range& source = command.ranges[0];
    const Range& target = command.ranges[1];
    Next().copy = {.header = {sizeof(sw_copy_command), SW_COMMAND_COPY, flags},
                   .source = source.allocation->handle(),
                   .source_offset = source.offset,
                   .target = target.allocation->handle(),
                   .target_offset = target.offset,
                   .length = source.length};
  }

  void AddDispatch(const Command& command, uint32_t flags) {
    const auto [x, y, z] = command.workgroup_count;
    const auto [width, height, depth] = command.workgroup_size;
    Next().dispatch = {.header = {sizeof(sw_dispatch_command), SW_COMMAND_DISPATCH, flags},
                       .workgroup_count = {x, y, z},
                       .executable = command.executable->handle(),
                       .bindings = AddBindings(command),
                       .constants = command.constants.data(),
                       .cost = command.cost,
                       .workgroup_size = {width, height, depth},
                       .stop = command.stop};
  }

  void AddReplay(const Command& command, sw_driver_recording* handle, uint32_t flags) {
    Next().replay = {.header = {sizeof(sw_replay_command), SW_COMMAND_REPLAY, flags},
                     .recording = handle,
                     .table = AddBindings(command),
                     .values = command.constants.data(),
                     .stop = command.stop};
  }

  // Writes out a replay. Its first dispatch gets `flags`, and the others `later_flags`, besides
  // their own.
  void AddDispatchesOf(const Command& replay, uint32_t flags, uint32_t later_flags) {
    const sw_binding* table = AddBindings(replay);
    for (const Recording::Dispatch& dispatch : replay.recording->dispatches()) {
      Next().dispatch = {
          .header = {sizeof(sw_dispatch_command), SW_COMMAND_DISPATCH, flags | dispatch.flags},
          .workgroup_count = {dispatch.workgroup_count, 1, 1},
          .executable = dispatch.executable->handle(),
          .bindings = AddBindings(dispatch, table),
          .constants = AddConstants(dispatch, replay.constants.data()),
          .cost = dispatch.cost,
          .stop = replay.stop};
      flags = later_flags;
    }
  }

 private:
  union AnyCommand {
    sw_copy_command copy;
    sw_dispatch_command dispatch;
    sw_replay_command replay;
  };

  AnyCommand& Next() {
    pointers_[count_] = reinterpret_cast<const sw_command*>(&commands_[count_]);
    return commands_[count_++];
  }

  const sw_binding* AddBindings(const Command& command) {
    const sw_binding* first = next_binding_;
    for (const Range& range : command.ranges) {
      *next_binding_++ = {range.allocation->handle(), range.offset, range.length, range.access};
    }
    return first;
  }

  const sw_binding* AddBindings(const Recording::Dispatch& dispatch, const sw_binding* table) {
    const sw_binding* first = next_binding_;
    for (const sw_recorded_binding& part : dispatch.bindings) {
      const sw_binding& entry = table[part.entry];
      *next_binding_++ = {entry.memory, entry.offset + part.offset, part.length, part.access};
    }
    return first;
  }

  const uint64_t* AddConstants(const Recording::Dispatch& dispatch, const uint64_t* values) {
    if (dispatch.fields.empty()) return dispatch.constants.data();
    uint64_t* first = next_word_;
    next_word_ = std::ranges::copy(dispatch.constants, first).out;
    dispatch.SetFields(values, first);
    return first;
  }

  // A small batch lies on the stack, and none of these is initialised.
  absl::FixedArray<AnyCommand, 16> commands_;
  absl::FixedArray<const sw_command*, 16> pointers_;
  absl::FixedArray<sw_binding, 64> bindings_;
  absl::FixedArray<uint64_t, 128> words_;
  size_t count_ = 0;
  sw_binding* next_binding_ = bindings_.data();
  uint64_t* next_word_ = words_.data();
};

// How a command reaches the driver.
enum class Form : uint8_t {
  kAsItIs,
  kWrittenOut,  // a replay's dispatches, with the recording's barriers
  kSerial,      // the same, with a barrier before each
  kExpanded,    // through ExpandReplays
};

Form FormOf(const Command& command, const Device& device) {
  if (!command.recording) return Form::kAsItIs;
  if (command.skipped != 0) return Form::kExpanded;
  // Finding the fewest barriers anew would cost a synchronous device more than it could gain.
  if (MayHideAliases(command)) return device.traits().synchronous ? Form::kSerial : Form::kExpanded;
  return command.recording->handle() ? Form::kAsItIs : Form::kWrittenOut;
}

void Encode(const Command& command, Form form, uint32_t flags, EncodedBatch& batch) {
  if (command.executable) {
    batch.AddDispatch(command, flags);
  } else if (!command.recording) {
    batch.AddCopy(command, flags);
  } else if (const auto& handle = command.recording->handle(); handle && form == Form::kAsItIs) {
    batch.AddReplay(command, *handle, flags);
  } else {
    batch.AddDispatchesOf(command, flags,
                          form == Form::kSerial ? SW_COMMAND_FLAG_AFTER_BARRIER : 0);
  }
}

}  // namespace

void SubmitBatch(Device& device, sw_driver_queue* queue, std::span<const Command> commands,
                 uint64_t value, uint32_t flags) {
  absl::FixedArray<Form> forms(commands.size());
  EncodedBatch::Size size;
  int64_t dispatches = 0;
  int64_t replayed = 0;
  int64_t offloaded = 0;
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command& command = commands[i];
    forms[i] = FormOf(command, device);
    if (forms[i] == Form::kExpanded) {
      return SubmitBatch(device, queue, ExpandReplays(commands), value, flags);
    }
    size.Add(command, forms[i] != Form::kAsItIs);
    if (command.executable && !command.is_later_piece) ++dispatches;
    if (command.executable && command.executable->is_offloaded()) ++offloaded;
    if (command.recording) replayed += std::ssize(command.recording->dispatches());
  }
  EncodedBatch batch(size);
  size_t last_barrier = 0;
  for (size_t i = 0; i < commands.size(); ++i) {
    // A barrier now and then costs little, and keeps the search for conflicts short.
    constexpr size_t kMostOverlapping = 64;
    const bool barrier =
        i - last_barrier == kMostOverlapping ||
        DependsOnAny(commands[i], commands.subspan(last_barrier, i - last_barrier));
    if (barrier) last_barrier = i;
    Encode(commands[i], forms[i], flags | (barrier ? SW_COMMAND_FLAG_AFTER_BARRIER : 0), batch);
  }
  const auto count = static_cast<uint32_t>(batch.commands().size());
  ThrowIfFailed(device.driver().queue_submit(queue, batch.commands().data(), count, value),
                device.name());
  Device::Counters& counters = device.counters();
  counters.dispatches.fetch_add(dispatches + replayed, std::memory_order_relaxed);
  if (replayed != 0) counters.replayed_dispatches.fetch_add(replayed, std::memory_order_relaxed);
  if (offloaded != 0) counters.offloaded_dispatches.fetch_add(offloaded, std::memory_order_relaxed);
}

void SubmitNative(Device& device, sw_driver_queue* queue, const NativePoint& point,
                  uint64_t value) {
  const sw_semaphore_command command{.header = {sizeof command, point.type, 0},
                                     .kind = point.kind.c_str(),
                                     .handle = point.handle,
                                     .value = point.value};
  const sw_command* pointer = &command.header;
  ThrowIfFailed(device.driver().queue_submit(queue, &pointer, 1, value), device.name());
}

}  // namespace sw
