#include "core/device/command.h"

#include "core/base/status.h"
#include "core/device/device.h"
#include "core/device/live_objects.h"
#include "core/device/pace.h"

namespace sw {

using LiveExecutables = LiveObjects<Executable>;

Executable::Executable(Device& device, const sw_executable_source& source,
                       std::shared_ptr<const void> context)
    : device_(device), speed_(AssumedSpeed(device.traits())), context_(std::move(context)) {
  ThrowIfFailed(device.driver().executable_create(device.Handle(), &source, &handle_),
                device.name());
  Enlist();
}

Executable::Executable(Device& device, sw_driver_executable* offloaded)
    : device_(device),
      speed_(AssumedSpeed(device.traits())),
      handle_(offloaded),
      is_offloaded_(true) {
  Enlist();
}

void Executable::Enlist() {
  try {
    const std::scoped_lock lock(LiveExecutables::Get().mutex);
    LiveExecutables::Get().all.insert(this);
  } catch (...) {
    device_.driver().executable_destroy(device_.started_handle(), handle_);
    throw;
  }
}

Executable::~Executable() {
  const std::scoped_lock lock(LiveExecutables::Get().mutex);
  LiveExecutables::Get().all.erase(this);
  if (!is_destroyed_ && device_.CanCallDriver()) {
    device_.driver().executable_destroy(device_.started_handle(), handle_);
  }
}

void Executable::DestroyAll(Device& device) {
  const std::scoped_lock lock(LiveExecutables::Get().mutex);
  for (Executable* executable : LiveExecutables::Get().all) {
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
    const Error* failure = range.failure();
    if (failure != nullptr && (range.access & SW_ACCESS_READ) != 0) return failure;
  }
  return nullptr;
}

}  // namespace sw
