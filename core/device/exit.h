// Sees that no device is still working when its vendor's library is torn down at exit.
#pragma once

#include <list>

namespace sw {

class Device;

// For a device that has just started: closes it at exit, ahead of the vendor's own handlers.
// The device comes in a list of its own, so that this needs no memory.
void CloseAtExit(std::list<Device*> entry) noexcept;

// A vendor's compiler makes static objects as it goes, and exit destroys those before it reaches
// the handler above, while work in flight may still need them. Only the exiting thread's own
// objects are destroyed earlier. So this makes the calling thread, if it is the one that is likely
// to exit, wait for all devices as it ends. They stay open, for the program's exit handlers.
void WaitAsThisThreadExits();

}  // namespace sw
