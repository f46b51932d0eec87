// Runs submitted commands on a thread of its own, in the least helpful order that Level Zero
// allows: not before the host asks for them, the newest queue's first, and backwards between two
// barriers.
//
// It has the watchdog of tests/plugins/vulkan/watchdog.h. As with Intel's driver, work on a device
// that has hung seems to be still running, until one single wait for it has lasted 500 ms.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <vector>

#include "tests/plugins/level_zero/driver/objects.h"

namespace sw::test_driver {

// An event or a fence.
struct Signal : Object {
  std::shared_ptr<Object> parent;
  bool is_set = false;
  bool flushes_caches = false;
  int polls = 0;
};

struct Command {
  // The end of a list is no barrier. It sets the fence, if there is one.
  enum class Kind : uint8_t { kCopy, kLaunch, kBarrier, kWait, kEndOfList };

  Kind kind;
  std::function<void()> work;
  uint64_t workgroups = 0;
  // These two are set when it is submitted.
  bool hangs = false;
  std::chrono::nanoseconds duration{};  // at least
  Signal* signal = nullptr;             // which kWait waits for, and the others set
  std::vector<std::weak_ptr<Object>> uses;
};

struct Queue : Object {
  struct Submitted {
    Command command;
    uint64_t serial;
    std::vector<std::shared_ptr<Object>> held;
  };

  std::shared_ptr<Context> context;
  std::shared_ptr<Device> device;
  uint32_t group = 0;
  std::deque<Submitted> pending;
};

// These need the mutex.
void Submit(const std::shared_ptr<Queue>& queue, const Command& command);
ze_result_t Await(Context& context, Signal& signal, uint64_t timeout_ns);
void SetFromHost(Signal& event);

}  // namespace sw::test_driver
