#include "core/device/exit.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/device/device.h"

namespace sw {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kExitPollInterval(1);
// How long a call may take that could be waiting for a semaphore of the application's.
constexpr std::chrono::seconds kPatienceWithCalls(1);
// How long the rest of the exit may take while a device waits for such a semaphore.
constexpr std::chrono::seconds kPatienceWithHandlers(5);
// An exit handler that joins a thread which was shut out is held up for this long.
constexpr std::chrono::seconds kRefusalDelay(2);

struct StartedDevices {
  std::mutex mutex;
  std::list<Device*> devices;
};

StartedDevices& started = *new StartedDevices();  // never destroyed

constinit std::atomic<bool> is_exiting = false;
constinit std::atomic<int> threads_in_drivers = 0;
constinit std::atomic<Clock::time_point> refusals_due = Clock::time_point::max();
constinit thread_local bool is_in_driver = false;
constinit thread_local bool is_never_shut_out = false;

const std::thread::id kLoadingThread = std::this_thread::get_id();

bool AwaitsApplication(Device* device) {
  return device->CanCallDriver() && device->default_stream().DeviceAwaitsApplication();
}

bool AnyAwaitsApplication() {
  const std::scoped_lock lock(started.mutex);
  return std::ranges::any_of(started.devices, AwaitsApplication);
}

void ShutOutOtherThreads() {
  is_never_shut_out = true;
  is_exiting = true;
  const Clock::time_point start = Clock::now();
  // A callback or a signal handler may have called exit from within a driver.
  while (threads_in_drivers > (is_in_driver ? 1 : 0)) {
    if (Clock::now() - start > kPatienceWithCalls && AnyAwaitsApplication()) return;
    std::this_thread::sleep_for(kExitPollInterval);
  }
}

Ticket WindDownAll(bool closes) {
  const std::scoped_lock lock(started.mutex);
  Ticket progress = 0;
  for (Device* device : started.devices) progress += device->WindDown(closes);
  return progress;
}

void BeginExit() {
  refusals_due = Clock::time_point::max();
  ShutOutOtherThreads();
  // The end of one queue's work may let go of another's.
  Ticket progress = 0;
  for (bool goes_on = true; goes_on;) {
    const Ticket before = std::exchange(progress, WindDownAll(/*closes=*/false));
    goes_on = progress != before && !AnyAwaitsApplication();
  }
  refusals_due = Clock::now() + kRefusalDelay;
}

void CloseAll() {
  BeginExit();
  // A vendor's own handlers may wait for that work for ever, as those of NVIDIA's Vulkan driver do.
  if (AnyAwaitsApplication()) LimitRestOfExit(kPatienceWithHandlers);
  WindDownAll(/*closes=*/true);
}

[[maybe_unused]] const bool kWatchesFromTheStart = [] {
  OnFork({.in_child = [] {
    threads_in_drivers = is_in_driver ? 1 : 0;
    std::construct_at(&started.mutex);
  }});
  WatchThisThreadForExit();
  return true;
}();

}  // namespace

void CloseAtExit(std::list<Device*> entry) noexcept {
  const std::scoped_lock lock(started.mutex);
  started.devices.remove_if([](const Device* device) { return device->is_released(); });
  started.devices.splice(started.devices.end(), entry);
  std::atexit(CloseAll);
}

void WatchThisThreadForExit() {
  struct Watcher {
    // Any other thread may end while the process goes on.
    ~Watcher() {
      if (IsMainThread()) {
        BeginExit();
      } else {
        WindDownAll(/*closes=*/false);
      }
    }
  };
  constinit thread_local bool has_looked = false;
  if (std::exchange(has_looked, true)) return;
  if (std::this_thread::get_id() == kLoadingThread || IsMainThread()) {
    thread_local const Watcher watcher;
  }
}

bool IsShutOut() { return is_exiting && !is_never_shut_out && !is_in_driver; }

void NeverShutOutThisThread() { is_never_shut_out = true; }

// It counts itself before it looks, so either it sees the exit or the exit sees it.
DriverCall::DriverCall() {
  if (is_in_driver || is_never_shut_out) return;
  ++threads_in_drivers;
  is_refused_ = is_exiting;
  is_in_driver = is_counted_ = !is_refused_;
  if (is_refused_) --threads_in_drivers;
}

DriverCall::~DriverCall() {
  if (!is_counted_) return;
  is_in_driver = false;
  --threads_in_drivers;
}

sw_status* DriverCall::Refusal() noexcept {
  return MakeStatus(SW_INVALID_STATE, "the driver is closed, since the process is exiting");
}

sw_status* DelayIfShutOut(sw_status* failure) noexcept {
  if (!IsShutOut() || CodeOf(*failure) != SW_INVALID_STATE) return failure;
  while (Clock::now() < refusals_due.load()) std::this_thread::sleep_for(kExitPollInterval);
  return failure;
}

}  // namespace sw
