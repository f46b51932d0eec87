// Sees that no thread is inside a vendor's library, and no device still working, when that library
// is torn down at exit.
//
// A vendor's compiler makes static objects as it goes, so exit destroys those before it reaches any
// handler of ours. Only the exiting thread's own objects are destroyed earlier. One of those shuts
// all other threads out of the asynchronous drivers, and waits for their calls and for the devices.
// The devices stay open to the exiting thread, for the program's exit handlers, until a handler of
// ours closes them.
#pragma once

#include <list>

#include "stridewise/base.h"

namespace sw {

class Device;

// For a device that has just started: closes it at exit, ahead of the vendor's own handlers.
// The device comes in a list of its own, so that this needs no memory.
void CloseAtExit(std::list<Device*> entry) noexcept;

// Gives the calling thread that object, if it is one that is likely to exit.
void WatchThisThreadForExit();

// Whether the process is exiting, and this thread may no longer call an asynchronous driver.
bool IsShutOut();
// For a stream's own thread, whose help the program's exit handlers may need.
void NeverShutOutThisThread();

// Holds up exit while it exists, unless it was refused.
class DriverCall {
 public:
  DriverCall();
  DriverCall(const DriverCall&) = delete;
  DriverCall& operator=(const DriverCall&) = delete;
  ~DriverCall();

  bool is_refused() const { return is_refused_; }
  static sw_status* Refusal() noexcept;

 private:
  bool is_counted_ = false;
  bool is_refused_ = false;
};

// Passes a failure on to the program. One that exit has caused is kept back for a while, in which
// the process normally ends: a thread that saw it might abort, or exit with another status.
sw_status* DelayIfShutOut(sw_status* failure) noexcept;

}  // namespace sw
