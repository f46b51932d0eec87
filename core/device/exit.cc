#include "core/device/exit.h"

#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "core/device/device.h"

namespace sw {
namespace {

struct StartedDevices {
  std::mutex mutex;
  std::vector<Device*> devices;
};

StartedDevices& Started() {
  static auto* const started = new StartedDevices();
  return *started;
}

// Nearly always the main thread, which is the one that exits.
const std::thread::id kLoadingThread = std::this_thread::get_id();

void WindDownAll(bool closes) {
  const std::scoped_lock lock(Started().mutex);
  for (Device* device : Started().devices) device->WindDown(closes);
}

}  // namespace

void CloseAtExit(Device& device) {
  const std::scoped_lock lock(Started().mutex);
  Started().devices.push_back(&device);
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
