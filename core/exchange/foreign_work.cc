#include "core/exchange/foreign_work.h"

#include <map>

#include "absl/strings/ascii.h"
#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/base/timeline.h"
#include "core/device/device.h"

namespace sw {

// A device's waits for all its streams, which are numbered as they begin. It lives for good.
struct StreamWaits {
  static StreamWaits& Of(const Device& device) {
    static std::mutex& mutex = NewForkSafeMutex();
    static auto* const all = new std::map<const Device*, StreamWaits>();
    const std::scoped_lock lock(mutex);
    return (*all)[&device];
  }

  std::atomic<uint64_t> begun = 0;
  RisingCount last_done;
};

void WaitForAllStreams(Device& device) {
  if (!device.CanCallDriver()) return;
  const std::string name = InterfaceName(device);
  const timeline::Span span({.category = "wait", .name = name});
  StreamWaits& waits = StreamWaits::Of(device);
  const uint64_t number = ++waits.begun;
  sw_status* status = device.driver().device_wait_streams(device.driver().self, device.index());
  // Work that was lost has ended too, and must not make memory useless for good.
  if (status == nullptr || CodeOf(*status) == SW_DEVICE_LOST) waits.last_done.RaiseTo(number);
  ThrowIfFailed(status, device.name());
}

std::string InterfaceName(const Device& device) {
  return absl::AsciiStrToUpper(std::string_view(device.driver().name));
}

void RisingCount::RaiseTo(uint64_t value) {
  uint64_t seen = value_;
  while (seen < value) {
    if (value_.compare_exchange_weak(seen, value)) return;
  }
}

// The memory of such a device has no other kind of borrower.
ForeignWork& ForeignWork::Of(Allocation& memory) {
  Borrower* borrower = memory.borrower();
  if (borrower == nullptr) {
    borrower = &memory.SetBorrower(std::make_unique<ForeignWork>(memory.device()));
  }
  return static_cast<ForeignWork&>(*borrower);
}

ForeignWork::ForeignWork(Device& device) : device_(device), waits_(StreamWaits::Of(device)) {}

void ForeignWork::Close() {
  NoteWork();
  --open_loans_;
}

void ForeignWork::NoteWork() { needed_wait_.RaiseTo(waits_.begun + 1); }

bool ForeignWork::IsSettled() const {
  return open_loans_ == 0 && needed_wait_.value() <= waits_.last_done.value();
}

void ForeignWork::WaitForWork() { WaitForAllStreams(device_); }

}  // namespace sw
