#include "core/device/command.h"

#include <algorithm>
#include <set>

#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/pace.h"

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

bool DependsOnAny(const Command& command, std::span<const Command> earlier) {
  for (const Command& other : earlier) {
    for (const Range& range : command.ranges) {
      const auto conflicts = [&](const Range& theirs) { return Conflict(range, theirs); };
      if (std::ranges::any_of(other.ranges, conflicts)) return true;
    }
  }
  return false;
}

// A command as the driver sees it. It points into itself and into the core's command.
class EncodedCommand {
 public:
  const sw_command* Encode(const Command& command, uint32_t flags) {
    if (!command.executable) {
      const Range& source = command.ranges[0];
      const Range& target = command.ranges[1];
      copy_ = {.header = {sizeof copy_, SW_COMMAND_COPY, flags},
               .source = source.allocation->handle(),
               .source_offset = source.offset,
               .target = target.allocation->handle(),
               .target_offset = target.offset,
               .length = source.length};
      return &copy_.header;
    }
    for (const Range& range : command.ranges) {
      bindings_.push_back({range.allocation->handle(), range.offset, range.length, range.access});
    }
    const auto [x, y, z] = command.workgroup_count;
    const auto [width, height, depth] = command.workgroup_size;
    dispatch_ = {.header = {sizeof dispatch_, SW_COMMAND_DISPATCH, flags},
                 .workgroup_count = {x, y, z},
                 .executable = command.executable->handle(),
                 .bindings = bindings_.data(),
                 .constants = command.constants.data(),
                 .cost = command.cost,
                 .workgroup_size = {width, height, depth},
                 .stop = command.stop};
    return &dispatch_.header;
  }

 private:
  sw_copy_command copy_{};
  sw_dispatch_command dispatch_{};
  absl::InlinedVector<sw_binding, 4> bindings_;
};

struct LiveExecutables {
  std::mutex mutex;  // also held while the driver destroys one, which must precede its device's end
  std::set<Executable*> all;
};

LiveExecutables& Live() {
  static auto* const live = [] {
    auto* made = new LiveExecutables();
    // Not locked for the fork, which a vendor's library may make. A child closes no old device.
    OnFork({.in_child = [made] { std::construct_at(made); }});
    return made;
  }();
  return *live;
}

}  // namespace

Executable::Executable(Device& device, const sw_executable_source& source,
                       std::shared_ptr<const void> context)
    : device_(device), speed_(AssumedSpeed(device.traits())), context_(std::move(context)) {
  ThrowIfFailed(device.driver().executable_create(device.Handle(), &source, &handle_),
                device.name());
  try {
    const std::scoped_lock lock(Live().mutex);
    Live().all.insert(this);
  } catch (...) {
    device.driver().executable_destroy(device.started_handle(), handle_);
    throw;
  }
}

Executable::~Executable() {
  const std::scoped_lock lock(Live().mutex);
  Live().all.erase(this);
  if (!is_destroyed_ && device_.CanCallDriver()) {
    device_.driver().executable_destroy(device_.started_handle(), handle_);
  }
}

void Executable::DestroyAll(Device& device) {
  const std::scoped_lock lock(Live().mutex);
  for (Executable* executable : Live().all) {
    if (&executable->device_ != &device || std::exchange(executable->is_destroyed_, true)) continue;
    device.driver().executable_destroy(device.started_handle(), executable->handle_);
  }
}

std::string Executable::Save() const {
  std::string binary;
  const auto save = device_.driver().executable_save;
  if (save == nullptr) return binary;
  const sw_binary_sink sink = [](void* target, const void* bytes, uint64_t size) noexcept {
    try {
      static_cast<std::string*>(target)->assign(static_cast<const char*>(bytes), size);
    } catch (const std::exception&) {
      static_cast<std::string*>(target)->clear();
    }
  };
  if (sw_status* status = save(device_.Handle(), handle_, sink, &binary)) {
    ReleaseStatus(status);
    binary.clear();
  }
  return binary;
}

std::optional<sw_executable_info> Executable::Describe() const {
  const auto describe = device_.driver().executable_describe;
  if (describe == nullptr) return std::nullopt;
  sw_executable_info info{.struct_size = sizeof info};
  ThrowIfFailed(describe(device_.Handle(), handle_, &info), device_.name());
  return info;
}

Command Command::Copy(Allocation& source, uint64_t source_offset, Allocation& target,
                      uint64_t target_offset, uint64_t length) {
  constexpr uint64_t kBytesPerNanosecond = 8;
  return {.ranges = {{Ref<Allocation>::Retain(&source), source_offset, length, SW_ACCESS_READ},
                     {Ref<Allocation>::Retain(&target), target_offset, length, SW_ACCESS_WRITE}},
          .cost = length / kBytesPerNanosecond};
}

const Error* FailureOfInputs(const Command& command) {
  for (const Range& range : command.ranges) {
    const Error* failure = range.allocation->history().FailureOf(range.lease);
    if (failure != nullptr && (range.access & SW_ACCESS_READ) != 0) return failure;
  }
  return nullptr;
}

void SubmitBatch(Device& device, sw_driver_queue* queue, std::span<const Command> commands,
                 uint64_t value, uint32_t flags) {
  absl::InlinedVector<EncodedCommand, 2> encoded(commands.size());
  absl::InlinedVector<const sw_command*, 2> pointers;
  size_t last_barrier = 0;
  int64_t dispatches = 0;
  for (size_t i = 0; i < commands.size(); ++i) {
    // A barrier now and then costs little, and keeps the search for conflicts short.
    constexpr size_t kMostOverlapping = 64;
    const bool barrier =
        i - last_barrier == kMostOverlapping ||
        DependsOnAny(commands[i], commands.subspan(last_barrier, i - last_barrier));
    if (barrier) last_barrier = i;
    pointers.push_back(
        encoded[i].Encode(commands[i], flags | (barrier ? SW_COMMAND_FLAG_AFTER_BARRIER : 0)));
    if (commands[i].executable && !commands[i].is_later_piece) ++dispatches;
  }
  const auto count = static_cast<uint32_t>(pointers.size());
  ThrowIfFailed(device.driver().queue_submit(queue, pointers.data(), count, value), device.name());
  device.counters().dispatches.fetch_add(dispatches, std::memory_order_relaxed);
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
