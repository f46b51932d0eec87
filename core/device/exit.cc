#include "core/device/exit.h"

#include <cstdlib>
#include <mutex>
#include <thread>

#include "core/device/device.h"

namespace sw {
namespace {

struct StartedDevices {
  std::mutex mutex;
  std::list<Device*> devices;
};

StartedDevices& started = *new StartedDevices();  // never destroyed

// Nearly always the main thread, which is the one that exits.
const std::thread::id kLoadingThread = std::this_thread::get_id();

void WindDownAll(bool closes) {
  const std::scoped_lock lock(started.mutex);
  for (Device* device : started.devices) device->WindDown(closes);
}

}  // namespace

void CloseAtExit(std::list<Device*> entry) noexcept {
  const std::scoped_lock lock(started.mutex);
  started.devices.remove_if([](const Device* device) { return device->is_released(); });
  started.devices.splice(started.devices.end(), entry);
  std::atexit([] { WindDownAll(/*closes=*/true); });
}

void WaitAsThisThreadExits() {
  struct Waiter {
    ~Waiter() { WindDownAll(/*closes=*/false); }
  };
  if (std::this_thread::get_id() == kLoadingThread) {
    thread_local const Waiter waiter;
  }
}

}  // namespace sw
