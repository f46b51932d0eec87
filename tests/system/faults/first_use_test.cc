// Host memory runs out while the library makes what it keeps for good: drivers, the op table and
// the rest. Each trial needs a process that has not used the library yet, and GoogleTest runs a
// suite of this name before all others.

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/system/faults/host_memory.h"
#include "tests/system/faults/trial.h"
#include "tests/system/faults/wrapper.h"

namespace stridewise::test {
namespace {

enum Outcome : uint8_t { kRecovered, kDriverFailed, kNothingFailed, kWrong };

bool ComputesRightly() {
  const View x = FromHost(GetDevice("local-task"), {2}, Numbers{1, 2});
  Dispatch(MakeKernel("def twice(x):\n  x[sw.global_id(0)] *= 2\n"), {2}, x);
  const Function negate =
      Fuse("negate", [](const sw_list* arguments) { return Op("negative", ViewAt(arguments, 0)); });
  return ToHost<float>(ViewAt(Call(negate, x), 0)) == Numbers{-2, -4};
}

Outcome FailAndRetry(int64_t number, bool lasts) noexcept {
  HostTrigger().Arm(number, lasts);
  try {
    if (!ComputesRightly()) return kWrong;
  } catch (const Error& error) {
    if (error.code() != SW_OUT_OF_MEMORY) return kWrong;
  }
  HostTrigger().Disarm();
  if (!HostTrigger().has_fired()) return kNothingFailed;
  // A driver is initialized once, so a failure in there stays.
  if (sw_status_code(sw_device_get("local-task", Device().out())) == SW_OUT_OF_MEMORY) {
    return kDriverFailed;
  }
  return ComputesRightly() ? kRecovered : kWrong;
}

TEST(FirstUseDeathTest, EachHostAllocationMayFail) {
  LoadRealDriver("local-task");
  WatchHostMemory();
  constexpr int64_t kMoreThanItNeeds = 5000;
  int recoveries = 0;
  for (const int64_t number : Sample(kMoreThanItNeeds, 100)) {
    for (const bool lasts : {false, true}) {
      const pid_t child = fork();
      if (child == 0) _exit(FailAndRetry(number, lasts));
      int status = 0;
      ASSERT_EQ(waitpid(child, &status, 0), child);
      ASSERT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) != kWrong) << number << ", " << lasts;
      if (WEXITSTATUS(status) == kNothingFailed) {
        EXPECT_GT(recoveries, 0);
        return;
      }
      if (WEXITSTATUS(status) == kRecovered) ++recoveries;
    }
  }
  FAIL() << "the last allocations have not been tried";
}

}  // namespace
}  // namespace stridewise::test
