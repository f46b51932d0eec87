// Buffers in terms of the interface beneath their driver.
//
// A driver describes memory as an "offset" into a native buffer, whose handle is its one other
// kind. All memory in one native buffer is part of one whole allocation, so that it is ordered and
// checked for overlap as one.

#include <limits>
#include <map>
#include <string_view>

#include "core/base/platform.h"
#include "core/device/device.h"
#include "core/memory/buffer.h"
#include "stridewise/interop.h"

namespace sw {
namespace {

constexpr std::string_view kOffset = "offset";

class Wholes {
 public:
  static Wholes& Get() {
    static auto* const wholes = new Wholes();
    return *wholes;
  }

  // The whole that is listed for a native handle, which `candidate` becomes if there is none. It
  // stays listed while the result, or a copy, lasts.
  std::shared_ptr<Allocation> FindOrList(uint64_t handle, Ref<Allocation> candidate) {
    const Key key(&candidate->device(), handle);
    // Outlives the lock, which its deleter takes.
    const std::shared_ptr<Allocation> fresh(candidate.Detach(), [this, key](Allocation* whole) {
      Unlist(key);
      whole->Release();
    });
    const std::scoped_lock lock(mutex_);
    std::weak_ptr<Allocation>& entry = listed_[key];
    if (std::shared_ptr<Allocation> found = entry.lock()) return found;
    entry = fresh;
    return entry.lock();
  }

 private:
  using Key = std::pair<const Device*, uint64_t>;

  void Unlist(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = listed_.find(key);
    if (found != listed_.end() && found->second.expired()) listed_.erase(found);
  }

  std::mutex& mutex_ = NewForkSafeMutex();
  std::map<Key, std::weak_ptr<Allocation>> listed_;
};

uint64_t HandleOf(const Allocation& memory, const char* kind) {
  return memory.device().NativeHandle(kind, nullptr, memory.handle());
}

// The driver has the last word, since the caller's handle may be that of a part.
uint64_t HandleOfWhole(const Allocation& memory, std::span<const sw_native_handle> given) {
  for (const sw_native_handle& handle : given) {
    try {
      if (handle.kind != kOffset) return HandleOf(memory, handle.kind);
    } catch (const Error& error) {
      if (error.code() != SW_NOT_FOUND) throw;
    }
  }
  Fail(SW_INTERNAL, memory.device().name(), ": the driver gives no handle of an imported buffer");
}

}  // namespace

Ref<Buffer> Buffer::WrapNative(Device& device, std::span<const sw_native_handle> handles,
                               uint64_t size, bool read_only) {
  for (size_t i = 0; i < handles.size(); ++i) {
    if (handles[i].kind == nullptr) {
      Fail(SW_INVALID_ARGUMENT, "the kind of native handle ", i, " is null");
    }
  }
  if (size > std::numeric_limits<int64_t>::max()) {
    Fail(SW_INVALID_ARGUMENT, "no buffer has ", size, " bytes");
  }
  const uint32_t access = read_only ? SW_ACCESS_READ : SW_ACCESS_READ | SW_ACCESS_WRITE;
  Ref<Allocation> part = Allocation::ImportNative(device, handles, size, access);
  if (size > 0) {
    part->MakePartOf(
        Wholes::Get().FindOrList(HandleOfWhole(*part, handles), MakeRef<Allocation>(device, 0)),
        HandleOf(*part, "offset"));
  }
  return MakeRef<Buffer>(Lease(std::move(part)), size, read_only);
}

uint64_t Buffer::NativeHandle(const char* kind) {
  if (size_ == 0) Fail(SW_NOT_FOUND, "an empty buffer has no native handle");
  device().CheckUsable();
  if (std::string_view(kind) == "cl_mem") TakeFromHost();
  memory_->WaitForBorrower();
  const uint64_t handle = HandleOf(*memory_, kind);
  if (kind == kOffset) return handle;
  // A wrapped buffer finds its whole listed already.
  std::shared_ptr<Allocation> listing =
      Wholes::Get().FindOrList(handle, Ref<Allocation>::Retain(&*memory_));
  const std::scoped_lock lock(device().mutex());
  listing_.swap(listing);
  return handle;
}

// OpenCL lets no command use a buffer that the host has mapped, so the driver unmaps it for good.
void Buffer::TakeFromHost() {
  if (memory_->host_address() == nullptr || device().traits().host_memory) return;
  const std::scoped_lock lock(device().mutex());
  if (memory_->is_foreign() || !memory_->TryLeaveHost()) {
    Fail(SW_UNSUPPORTED, "the host is using this memory of ", device().name(),
         ", so its cl_mem cannot be used as well; make a copy");
  }
}

}  // namespace sw
