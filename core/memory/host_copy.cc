#include <cstring>

#include "core/base/interrupt.h"
#include "core/device/choice.h"
#include "core/device/device.h"
#include "core/memory/transfer.h"

namespace sw {
namespace {

constexpr uint64_t kWorthSharingBytes = uint64_t{1} << 20;

// A new queue has nothing to wait for, so the copy has ended when it is enqueued.
bool TryOnHostDevice(void* target, const void* source, uint64_t length) {
  const Uninterruptible to_the_end;
  try {
    Device& host = HostDevice();
    if (!host.traits().synchronous || host.traits().compute_units == 1) return false;
    const Ref<Allocation> from =
        Allocation::Import(host, const_cast<void*>(source), length, SW_ACCESS_READ);
    const Ref<Allocation> to =
        Allocation::Import(host, target, length, SW_ACCESS_READ | SW_ACCESS_WRITE);
    Command copy = Command::Copy(*from, 0, *to, 0, length);
    Queue::Create(host)->stream().Enqueue({&copy, 1});
    return true;
  } catch (const std::exception&) {
    return false;  // A program may have been shipped with only a GPU driver.
  }
}

}  // namespace

void CopyOnHost(void* target, const void* source, uint64_t length) noexcept {
  if (length < kWorthSharingBytes || !TryOnHostDevice(target, source, length)) {
    std::memcpy(target, source, length);
  }
}

}  // namespace sw
