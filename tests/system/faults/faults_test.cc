// Fails each call to a driver and each allocation of host memory in turn, in every scenario.

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

#include "stridewise/interop.h"
#include "tests/system/faults/host_memory.h"
#include "tests/system/faults/trial.h"
#include "tests/system/faults/wrapper.h"

namespace stridewise::test {
namespace {

constexpr int64_t kNever = INT64_MAX;
constexpr const char* kOtherDriver = "local-sync";

// Validation holds on to the objects that were last destroyed, up to a fixed number of them.
void FillQuarantine() {
  for (int i = 0; i < 1 << 14; ++i) MakeList();
}

// Its limits make an op take several dispatches, and constants spill into memory.
Wrapper& WrapperAround(const std::string& driver) {
  static auto& wrappers = *new std::map<std::string, Wrapper*>();
  Wrapper*& wrapper = wrappers[driver];
  if (wrapper != nullptr) return *wrapper;
  Wrapper::Limits limits = {{"max_workgroup_count", 3}, {"max_argument_bytes", 96}};
  // As quick as the CPU and fit for sanitizers, but the core takes it for a GPU.
  const bool pretends = driver == "asynchronous";
  if (pretends) limits.insert({{"synchronous", 0}, {"host_memory", 0}});
  // The name is so long that those of its devices all need memory of their own.
  wrapper = new Wrapper("wrapper-around-" + driver, pretends ? "local-task" : driver, {limits});
  LoadRealDriver(kOtherDriver);
  WatchHostMemory();
  Check(sw_configure("device", kOtherDriver));
  // Compiling in the background would number the events anew in each run. MachineCode waits for it.
  Check(sw_configure("jit", "off"));
  Check(sw_driver_register(&wrapper->table));
  FillQuarantine();
  return *wrapper;
}

Device AdoptFrom(const Wrapper& wrapper) {
  const sw_adoption adoption = {sizeof adoption};
  Device device;
  Check(sw_device_adopt(wrapper.name.c_str(), &adoption, device.out()));
  return device;
}

struct Fault {
  Trigger& trigger;
  int64_t number;
  bool lasts = false;
  sw_code code = SW_OUT_OF_MEMORY;
};

// Each queue reports its failure once. Returns whether any had one.
bool CollectFailures(sw_device* device, sw_code code) {
  constexpr int kMoreThanItsQueues = 20;
  for (int i = 0; i < kMoreThanItsQueues; ++i) {
    try {
      Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
      return i > 0;
    } catch (const Error& error) {
      EXPECT_TRUE(error.code() == code || error.code() == SW_OUT_OF_RANGE) << error.what();
    }
  }
  EXPECT_EQ(code, SW_DEVICE_LOST) << "only a lost device fails for good";
  return true;
}

// The scenario's handles are released while the fault lasts. Returns how many events there were.
int64_t RunTrial(const Scenario& scenario, const Device& device, const Fault& fault) {
  Trial trial(device, GetDevice(kOtherDriver));
  fault.trigger.Arm(fault.number, fault.lasts);
  try {
    scenario.run(trial);
  } catch (const Error& error) {
    EXPECT_TRUE(fault.trigger.has_fired() && error.code() == fault.code) << error.what();
  }
  fault.trigger.Disarm();
  const bool has_failed = fault.trigger.has_fired();
  EXPECT_TRUE(!CollectFailures(device, fault.code) || has_failed);
  CollectFailures(trial.other, fault.code);
  trial.Judge(has_failed, has_failed && fault.code == SW_DEVICE_LOST);
  return fault.trigger.seen();
}

int64_t RunCleanly(const Scenario& scenario, const Device& device) {
  return RunTrial(scenario, device, {HostTrigger(), kNever});
}

struct Threads {
  int64_t passing = 0;
  int64_t lasting = 0;
};

// A listing may be cut short when a thread ends, so it counts only if it is whole.
Threads CountThreads() {
  const std::filesystem::path folder = "/proc/self/task";
  while (true) {
    const uintmax_t all = std::filesystem::hard_link_count(folder) - 2;
    Threads found;
    for (const auto& thread : std::filesystem::directory_iterator(folder)) {
      std::string name;
      std::ifstream(thread.path() / "comm") >> name;
      ++(name.empty() || name == "sw-queue" || name == "stridewise-jit" ? found.passing
                                                                        : found.lasting);
    }
    if (std::cmp_equal(found.passing + found.lasting, all)) return found;
  }
}

bool MayHavePassingThread() { return CountThreads().passing > 0; }

// The pool starts a worker once a step has seemed slow, which on a busy machine may be in any
// trial. Each keeps one block for good.
int64_t OwedBlocks() { return LiveHostBlocks() - CountThreads().lasting; }

// A queue's thread, or the compiler's, lingers for a moment after its work, and holds some blocks.
void AwaitPassingThreads() {
  while (MayHavePassingThread()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

bool FallsTo(int64_t blocks) {
  while (OwedBlocks() > blocks && MayHavePassingThread()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return OwedBlocks() <= blocks;
}

// A device's whole life: perhaps a clean run, the trial, and a retry that must work. Returns how
// many events the trial had.
int64_t Life(Wrapper& wrapper, const Scenario& scenario, const Fault& fault, bool is_warm) {
  wrapper.failure_code = fault.code;
  const int64_t objects = wrapper.live_objects;
  const Device device = AdoptFrom(wrapper);
  if (is_warm) RunCleanly(scenario, device);
  const int64_t events = RunTrial(scenario, device, fault);
  if (fault.code != SW_DEVICE_LOST) {
    RunCleanly(scenario, device);
    // A device keeps a record for each queue that it has had at once. This evens those out.
    for (Queue& queue : std::vector<Queue>(8)) Check(sw_queue_create(device, queue.out()));
  }
  Check(sw_device_close(device));
  EXPECT_EQ(wrapper.live_objects, objects) << "objects of the driver's have leaked";
  return events;
}

class Faults : public testing::TestWithParam<std::tuple<const char*, Scenario>> {
 protected:
  // The first life makes what the process keeps for good.
  Faults() {
    Life(wrapper, scenario, {HostTrigger(), kNever}, true);
    const Scenario idle = {"Idle", [](Trial&) {}};
    AwaitPassingThreads();
    for (int i = 0; i < 3; ++i) {
      const int64_t before = OwedBlocks();
      Life(wrapper, idle, {HostTrigger(), kNever}, false);
      closed_device_blocks = std::max(closed_device_blocks, OwedBlocks() - before);
    }
  }

  // Fails each event in turn, or a sample of them where they are many or a trial is slow.
  void FailEach(Fault fault, bool is_warm) {
    const bool on_gpu = wrapper.name.ends_with("vulkan");
    const double most = on_gpu ? 3 : scenario.is_slow ? 8 : 80;
    const int64_t events = Life(wrapper, scenario, {fault.trigger, kNever}, is_warm);
    RecordProperty(is_warm ? "warm_events" : "cold_events", static_cast<int>(events));
    ASSERT_GT(events, 0);
    for (const int64_t number : Sample(events, most)) {
      SCOPED_TRACE(testing::Message() << "event " << number << ", lasts " << fault.lasts
                                      << ", code " << fault.code << ", warm " << is_warm);
      fault.number = number;
      // A thread that ends during the trial hides one leaked block. Waiting takes 20 ms, so that is
      // kept for a driver that goes on failing, which other devices' queues get to hear of.
      if (fault.lasts && &fault.trigger == &wrapper.trigger) AwaitPassingThreads();
      const int64_t before = OwedBlocks();
      ASSERT_NO_THROW(Life(wrapper, scenario, fault, is_warm));
      EXPECT_TRUE(FallsTo(before + closed_device_blocks))
          << OwedBlocks() - before - closed_device_blocks << " blocks have leaked";
      if (HasFailure()) FAIL() << "the driver last failed in " << wrapper.failed_entry;
    }
  }

  Wrapper& wrapper = WrapperAround(std::get<0>(GetParam()));
  const Scenario& scenario = std::get<1>(GetParam());
  int64_t closed_device_blocks = 0;
};

TEST_P(Faults, DriverCall) {
  FailEach({wrapper.trigger, 0, false, SW_INTERNAL}, false);
  FailEach({wrapper.trigger, 0, false}, false);
  FailEach({wrapper.trigger, 0, true}, false);
}

TEST_P(Faults, LostDevice) { FailEach({wrapper.trigger, 0, false, SW_DEVICE_LOST}, false); }

TEST_P(Faults, HostMemory) {
  for (const bool lasts : {false, true}) {
    FailEach({HostTrigger(), 0, lasts}, /*is_warm=*/false);
    FailEach({HostTrigger(), 0, lasts}, /*is_warm=*/true);
  }
}

class MachineCode : public Faults {
 protected:
  void SetUp() override {
    Check(sw_configure("jit", "always"));
    Life(wrapper, scenario, {HostTrigger(), kNever}, false);
    AwaitPassingThreads();
  }
  void TearDown() override { Check(sw_configure("jit", "off")); }
};

TEST_P(MachineCode, HostMemory) {
  for (const bool lasts : {false, true}) FailEach({HostTrigger(), 0, lasts}, /*is_warm=*/false);
}

TEST(Start, ADeviceThatFailedToStartIsTriedAgain) {
  Wrapper& wrapper = WrapperAround("local-task");
  const Device device = GetDevice(wrapper.name.c_str());
  wrapper.failure_code = SW_UNAVAILABLE;
  wrapper.trigger.Arm(0, true);
  EXPECT_THROW(FromHost(device, {1}, Numbers{1}), Error);
  EXPECT_THROW(AdoptFrom(wrapper), Error);
  wrapper.trigger.Disarm();
  EXPECT_STREQ(wrapper.failed_entry, "device_create");
  RunCleanly(Scenarios()[0], device);
}

TEST(Start, AnAdoptionThatFailedLeavesTheContextAlone) {
  for (const char* driver : {"local-task", "asynchronous"}) {
    Wrapper& wrapper = WrapperAround(driver);
    const int64_t objects = wrapper.live_objects;
    for (int64_t number = 0; number == 0 || HostTrigger().has_fired(); ++number) {
      HostTrigger().Arm(number, false);
      try {
        const Device device = AdoptFrom(wrapper);
        HostTrigger().Disarm();
        Check(sw_device_close(device));
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), SW_OUT_OF_MEMORY) << error.what();
      }
      HostTrigger().Disarm();
      ASSERT_EQ(wrapper.live_objects, objects) << number;
    }
  }
}

std::string NameOfTest(const testing::TestParamInfo<Faults::ParamType>& info) {
  std::string name = std::string(std::get<0>(info.param)) + "_" + std::get<1>(info.param).name;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(One, MachineCode,
                         testing::Combine(testing::Values("local-task"),
                                          testing::Values(Scenarios()[0])),
                         NameOfTest);
INSTANTIATE_TEST_SUITE_P(All, Faults,
                         testing::Combine(testing::Values("local-task", "asynchronous", "vulkan"),
                                          testing::ValuesIn(Scenarios().begin(),
                                                            Scenarios().end())),
                         NameOfTest);

}  // namespace
}  // namespace stridewise::test
