// Exit while other threads are inside a driver. Each case runs in a process of its own.

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <string_view>
#include <thread>

#include "stridewise/interop.h"
#include "stridewise/stridewise.hpp"
#include "tests/abi/mock_driver.h"

namespace sw::test {
namespace {

using stridewise::Check;

constexpr int kStatus = 42;

// Handles are alive at these exits on purpose.
[[maybe_unused]] const sw_status* const kListsNoLeaks = sw_configure("validate_leaks", "0");

sw_driver_table mock;
std::atomic<bool> is_inside = false;
std::atomic<bool> is_torn_down = false;

// As a vendor's compiler does, it makes a static object in the middle of a call, and goes on using
// it.
template <auto kEntry, typename... Arguments>
auto SW_CALL SlowEntry(Arguments... arguments) {
  static const struct Compiler {
    ~Compiler() {
      is_torn_down = true;
      if (is_inside) std::abort();
      // Time for the other thread to come back, or to make something of an error.
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  } kCompiler;
  if (is_torn_down) std::abort();
  is_inside = true;
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  is_inside = false;
  return (mock.*kEntry)(arguments...);
}

template <auto kEntry>
void SlowDown(sw_driver_table& table) {
  mock = table;
  table.*kEntry = SlowEntry<kEntry>;
}

// Any error ends the process by an uncaught exception.
float AddOnDevice() {
  const stridewise::Device device = stridewise::GetDevice("exiting");
  const auto x = stridewise::FromHost(device, {1}, std::vector<float>{1});
  const float sum = stridewise::ToHost<float>(stridewise::Op("add", x, x))[0];
  Check(sw_device_trim(device));
  return sum;
}

// The exiting thread itself never uses the device.
[[noreturn]] void ExitDuringACall(void (*adapt)(sw_driver_table&)) {
  MockDriver::Register("exiting", adapt);
  std::thread([] {
    while (true) AddOnDevice();
  }).detach();
  while (!is_inside) std::this_thread::yield();
  std::exit(kStatus);
}

TEST(Exit, WaitsForAnyCallOfAnotherThread) {
  using Table = sw_driver_table;
  for (const auto adapt : {SlowDown<&Table::initialize>, SlowDown<&Table::device_create>,
                           SlowDown<&Table::memory_allocate>, SlowDown<&Table::memory_free>,
                           SlowDown<&Table::executable_create>, SlowDown<&Table::queue_create>,
                           SlowDown<&Table::queue_submit>, SlowDown<&Table::queue_wait>}) {
    EXPECT_EXIT(ExitDuringACall(adapt), testing::ExitedWithCode(kStatus), "^$");
  }
}

[[noreturn]] void ComputeInAnExitHandler() {
  MockDriver::Register("exiting");
  AddOnDevice();
  std::atexit([] { _exit(AddOnDevice() == 2 ? kStatus : 1); });
  std::exit(1);
}

TEST(Exit, LeavesTheDeviceOpenToTheProgramsHandlers) {
  EXPECT_EXIT(ComputeInAnExitHandler(), testing::ExitedWithCode(kStatus), "");
}

[[noreturn]] void ExitWithinACall() {
  MockDriver::Register("exiting", [](sw_driver_table& table) {
    table.executable_create = [](auto...) -> sw_status* { std::exit(kStatus); };
  });
  AddOnDevice();
  std::abort();
}

TEST(Exit, DoesNotWaitForItsOwnCall) {
  EXPECT_EXIT(ExitWithinACall(), testing::ExitedWithCode(kStatus), "");
}

// Its work never ends, and its vendor's exit handler waits for that.
void NeverEnd(sw_driver_table& table) {
  mock = table;
  table.device_query_string = [](void* self, uint32_t index, const char* key) {
    const bool is_for_kinds = std::string_view(key) == "native_semaphores";
    return is_for_kinds ? "mock.semaphore" : mock.device_query_string(self, index, key);
  };
  table.queue_submit = [](auto...) -> sw_status* { return nullptr; };
  table.queue_wait = [](sw_driver_queue*, uint64_t, uint64_t, uint64_t* out_counter) -> sw_status* {
    *out_counter = 0;
    return nullptr;
  };
  std::atexit([] { std::this_thread::sleep_for(std::chrono::hours(1)); });
}

[[noreturn]] void ExitBehindASemaphore() {
  alarm(60);
  MockDriver::Register("exiting", NeverEnd);
  stridewise::Queue queue;
  Check(sw_queue_get_default(stridewise::GetDevice("exiting"), queue.out()));
  const sw_native_handle semaphore = {"mock.semaphore", 1};
  Check(sw_queue_wait_native(queue, &semaphore, 1));
  std::exit(kStatus);
}

TEST(Exit, EndsThoughAVendorWaitsForASignalThatNeverComes) {
  EXPECT_EXIT(ExitBehindASemaphore(), testing::ExitedWithCode(kStatus), "");
}

}  // namespace
}  // namespace sw::test
