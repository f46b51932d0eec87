// Other libraries' work on memory that we have lent by address, on streams that we cannot follow.
//
// A consumer may end its loan before the work that it has started has run. So from then until the
// next wait for all streams of the GPU, each use of the memory makes that wait first, and the pool
// neither reuses nor frees it. A consumer that has named no stream is waited for during its loan
// too.
#pragma once

#include <atomic>
#include <string>

#include "core/memory/allocation.h"

namespace sw {

// For a device that exchanges addresses. It starts nothing.
void WaitForAllStreams(Device& device);

// What the timeline calls the other libraries on such a device: its driver's name in capitals.
std::string InterfaceName(const Device& device);

// A count that any thread may raise, and none lowers.
class RisingCount {
 public:
  uint64_t value() const { return value_; }
  void RaiseTo(uint64_t value);

 private:
  std::atomic<uint64_t> value_ = 0;
};

struct StreamWaits;

class ForeignWork : public Borrower {
 public:
  // For memory of a device that exchanges addresses. Made once, and freed with the memory.
  static ForeignWork& Of(Allocation& memory);

  // The work runs on that device.
  explicit ForeignWork(Device& device);

  // None of these calls a driver, which a deleter may not be allowed to. Work may begin at any time
  // between the first two, and may have begun before the third.
  void Open() { ++open_loans_; }
  void Close();
  void NoteWork();

  bool IsSettled() const override;
  void WaitForWork() override;

 private:
  Device& device_;
  StreamWaits& waits_;
  std::atomic<int> open_loans_ = 0;
  RisingCount needed_wait_;  // the device's first wait after the work that has been noted
};

}  // namespace sw
