// Long work on a simulated GPU, which is lost if one submission would take over two seconds.
//
// A submission's time is its cost over the GPU's speed, whatever the machine is doing.

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <span>
#include <thread>

#include "tests/abi/mock_driver.h"
#include "tests/abi/support.h"

namespace sw::test {
namespace {

struct SimulatedGpu {
  static constexpr double kWatchdogSeconds = 2;
  static constexpr uint64_t kLongestRealCopy = uint64_t{1} << 24;

  sw_driver_table mock{};
  double speed = 1;             // against one CPU core
  bool takes_time = false;      // whether a wait sleeps for the simulated time
  std::vector<double> seconds;  // of each submission
  double unwaited_seconds = 0;
  std::vector<sw_copy_command> long_copies;  // which it only notes
};

SimulatedGpu gpu;

int32_t SW_CALL QueryGpu(void* self, uint32_t index, const char* key, int64_t* out_value) {
  const std::string_view name = key;
  if (name != "compute_units" && name != "max_workgroup_count") {
    return gpu.mock.device_query(self, index, key, out_value);
  }
  *out_value = name == "compute_units" ? 2 : 65535;
  return 1;
}

sw_status* SW_CALL SubmitToGpu(sw_driver_queue* queue, const sw_command* const* commands,
                               uint32_t count, uint64_t value) {
  constexpr double kCopiedBytesPerSecond = 4e9;
  std::vector<const sw_command*> real;
  double seconds = 0;
  for (const sw_command* command : std::span(commands, count)) {
    if (command->type == SW_COMMAND_DISPATCH) {
      const uint64_t cost = reinterpret_cast<const sw_dispatch_command*>(command)->cost;
      seconds += static_cast<double>(cost) * 1e-9 / gpu.speed;
    } else if (const auto& copy = *reinterpret_cast<const sw_copy_command*>(command);
               copy.length > SimulatedGpu::kLongestRealCopy) {
      seconds += static_cast<double>(copy.length) / kCopiedBytesPerSecond;
      gpu.long_copies.push_back(copy);
      continue;
    }
    real.push_back(command);
  }
  if (seconds > SimulatedGpu::kWatchdogSeconds) return sw_status_create(SW_DEVICE_LOST, "reset");
  gpu.seconds.push_back(seconds);
  gpu.unwaited_seconds += seconds;
  return gpu.mock.queue_submit(queue, real.data(), static_cast<uint32_t>(real.size()), value);
}

sw_status* SW_CALL WaitForGpu(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                              uint64_t* out_counter) {
  if (timeout_ns > 0) {
    const std::chrono::duration<double> left(std::exchange(gpu.unwaited_seconds, 0));
    if (gpu.takes_time) std::this_thread::sleep_for(left);
  }
  return gpu.mock.queue_wait(queue, value, timeout_ns, out_counter);
}

// The bytes are never touched.
sw_status* SW_CALL ImportToGpu(sw_driver_device* device, void* /*data*/, uint64_t /*size*/,
                               uint32_t /*access*/, sw_driver_memory** out_memory,
                               void** out_address) {
  return gpu.mock.memory_allocate(device, SW_MEMORY_DEVICE, 1, out_memory, out_address);
}

class WatchdogTest : public testing::Test {
 protected:
  static constexpr int64_t kItems = 1 << 17;

  static void Adapt(sw_driver_table& table) {
    gpu = {.mock = table};
    table.device_query = QueryGpu;
    table.queue_submit = SubmitToGpu;
    table.queue_wait = WaitForGpu;
    table.memory_import_host = ImportToGpu;
  }

  // It adds each element's position to it. It is quick, but its cost is that of all the rounds.
  static Owned<sw_function> KernelOf(int rounds) {
    const std::string source =
        "def add_position(x):\n"
        "    i = sw.global_id(0)\n"
        "    for _ in range(" +
        std::to_string(rounds) +
        "):\n"
        "        x[i] += i\n"
        "        if x[i] >= 0:\n"
        "            break\n";
    return stridewise::MakeKernel(source.c_str());
  }

  // Gives the seconds of each submission that computed.
  std::vector<double> Run(const std::function<void()>& calls) const {
    gpu.seconds.clear();
    calls();
    Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
    std::erase_if(gpu.seconds, [](double seconds) { return seconds == 0; });
    return gpu.seconds;
  }
  std::vector<double> Run(sw_function* kernel) const {
    return Run([&] { stridewise::Dispatch(kernel, {kItems}, x); });
  }

  void ExpectRuns(int runs) const {
    Floats expected = Counting(kItems);
    for (float& element : expected) element *= static_cast<float>(runs);
    EXPECT_TRUE(Download(x) == expected);
  }

  static double Total(const std::vector<double>& seconds) {
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
  }

  const Owned<sw_device> device = GetDevice(
      MockDriver::Register(testing::UnitTest::GetInstance()->current_test_info()->name(), Adapt)
          .name);
  const Owned<sw_view> x = Upload(device, Floats(kItems));
};

TEST_F(WatchdogTest, TheFirstLongDispatchIsSafeOnASlowGpu) {
  gpu.speed = 0.03;
  const int64_t dispatches = Query(device, "dispatches");
  EXPECT_GT(Total(Run(KernelOf(10'000))), 4 * SimulatedGpu::kWatchdogSeconds);
  EXPECT_EQ(Query(device, "dispatches"), dispatches + 1);
  ExpectRuns(1);
}

TEST_F(WatchdogTest, ALoopOfMillionsOfRoundsCountsInFull) {
  const Owned<sw_function> kernel = stridewise::MakeKernel(R"(
def add_position(x):
    i = sw.global_id(0)
    x[i] += i
    if x[i] < 0:
        for _ in range(2_000_000):
            x[i] -= 1
)");
  EXPECT_GT(Total(Run(kernel)), 4 * SimulatedGpu::kWatchdogSeconds);
  ExpectRuns(1);
}

TEST_F(WatchdogTest, ShortDispatchesDoNotAddUpToALongBatch) {
  constexpr int kCalls = 40;
  gpu.speed = 0.03;
  const Owned<sw_function> kernel = KernelOf(200);
  const Owned<sw_function> all = stridewise::Fuse("all", [&](const sw_list* arguments) {
    Owned<sw_view> array = ViewAt(arguments, 0);
    for (int i = 0; i < kCalls; ++i) stridewise::Dispatch(kernel, {kItems}, array);
    return array;
  });
  EXPECT_GT(Total(Run([&] { stridewise::Call(all, x); })), 2 * SimulatedGpu::kWatchdogSeconds);
  ExpectRuns(kCalls);
}

TEST_F(WatchdogTest, AFastGpuSoonGetsTheDispatchWhole) {
  gpu.speed = 1000;
  const Owned<sw_function> kernel = KernelOf(10'000);
  EXPECT_GT(Run(kernel).size(), 1U);
  // One more run is enough, unless the machine kept the host from seeing the work end.
  int runs = 2;
  while (Run(kernel).size() > 1) ASSERT_LT(++runs, 20);
  ExpectRuns(runs);
}

TEST_F(WatchdogTest, AGpuThatProvesSlowerGetsShorterPieces) {
  gpu.speed = 0.02;
  gpu.takes_time = true;
  const Owned<sw_function> kernel = KernelOf(200);
  EXPECT_GT(std::ranges::max(Run(kernel)), 0.4);
  gpu.takes_time = false;
  EXPECT_LT(std::ranges::max(Run(kernel)), 0.25);
  ExpectRuns(2);
}

TEST_F(WatchdogTest, ALongCopyComesInPiecesThatCoverIt) {
  constexpr uint64_t kBytes = (uint64_t{21} << 29) + 3;
  constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* addresses = mmap(nullptr, 3 * kBytes, PROT_NONE, kFlags, -1, 0);
  ASSERT_NE(addresses, MAP_FAILED);
  Owned<sw_buffer> buffer;
  Check(sw_buffer_wrap(device, addresses, 3 * kBytes, 0, nullptr, nullptr, buffer.out()));
  Run([&] { Check(sw_buffer_copy(nullptr, buffer, 5, buffer, 2 * kBytes, kBytes)); });
  uint64_t done = 0;
  for (const sw_copy_command& piece : gpu.long_copies) {
    EXPECT_EQ(piece.source_offset, 5 + done);
    EXPECT_EQ(piece.target_offset, (2 * kBytes) + done);
    done += piece.length;
  }
  EXPECT_EQ(done, kBytes);
  munmap(addresses, 3 * kBytes);
}

}  // namespace
}  // namespace sw::test
