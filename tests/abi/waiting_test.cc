// Back-pressure and interrupts, on a mock whose work counts as running until it is waited for.

#include <chrono>
#include <thread>

#include "tests/abi/mock_driver.h"
#include "tests/abi/support.h"

namespace sw::test {
namespace {

// While it exists, waits end at that check or a later one.
class InterruptCheck {
 public:
  explicit InterruptCheck(int interrupts_at = 1) : interrupts_at_(interrupts_at) {
    sw_set_interrupt_check(
        [](void* data) -> int32_t {
          auto& self = *static_cast<InterruptCheck*>(data);
          return ++self.calls >= self.interrupts_at_ ? 1 : 0;
        },
        this);
  }
  InterruptCheck(const InterruptCheck&) = delete;
  InterruptCheck& operator=(const InterruptCheck&) = delete;
  ~InterruptCheck() { sw_set_interrupt_check(nullptr, nullptr); }

  int calls = 0;

 private:
  int interrupts_at_;
};

// The mock, but for a switch that keeps its work from ending.
std::atomic<bool> is_stalled = false;
decltype(sw_driver_table::queue_wait) plain_wait = nullptr;

sw_status* SW_CALL StallingWait(sw_driver_queue* queue, uint64_t value, uint64_t timeout_ns,
                                uint64_t* out_counter) {
  if (!is_stalled) return plain_wait(queue, value, timeout_ns, out_counter);
  std::this_thread::sleep_for(std::chrono::nanoseconds(std::min<uint64_t>(timeout_ns, 1'000'000)));
  *out_counter = 0;
  return nullptr;
}

class WaitingTest : public testing::Test {
 protected:
  void TearDown() override { is_stalled = false; }

  Owned<sw_queue> MakeQueue() const {
    Owned<sw_queue> queue;
    Check(sw_queue_create(device, queue.out()));
    return queue;
  }

  // Adds 1 to x until that would wait, and returns how often it could.
  int CountUntilWait(sw_queue* queue, int most) const {
    const InterruptCheck check;
    for (int count = 0; count < most; ++count) {
      if (sw_status* status = sw_op_call("add", queue, ListOf(x, 1), ListOf(x), nullptr)) {
        EXPECT_TRUE(Fails(status, SW_INTERRUPTED, "interrupted"));
        return count;
      }
    }
    return most;
  }

  MockDriver& mock = MockDriver::Register(
      testing::UnitTest::GetInstance()->current_test_info()->name(),
      [](sw_driver_table& table) { plain_wait = std::exchange(table.queue_wait, StallingWait); });
  const Owned<sw_device> device = GetDevice(mock.name);
  const Owned<sw_view> x = Upload(device, {0});
};

constexpr int kMostOps = 66 * 64;

TEST_F(WaitingTest, TinyOpsMeetBackPressureAndAnInterruptThereLosesNothing) {
  is_stalled = true;
  const int count = CountUntilWait(nullptr, kMostOps);
  EXPECT_LT(count, kMostOps);
  is_stalled = false;
  EXPECT_EQ(Download(x), Floats{static_cast<float>(count)});
}

TEST_F(WaitingTest, WorkBehindAnotherQueueMeetsBackPressure) {
  is_stalled = true;
  CallOp("add", ListOf(x, 1), nullptr, x);
  const int count = CountUntilWait(MakeQueue(), kMostOps);
  EXPECT_LT(count, kMostOps);
  is_stalled = false;
  EXPECT_EQ(Download(x), Floats{static_cast<float>(count + 1)});
}

TEST_F(WaitingTest, WorkThatOnlyTheCallerCanLetGoNeverWaits) {
  Owned<sw_semaphore> go;
  Check(sw_semaphore_create(0, go.out()));
  const Owned<sw_queue> held = MakeQueue();
  Check(sw_queue_wait(held, go, 1));
  EXPECT_EQ(CountUntilWait(held, kMostOps), kMostOps);
  EXPECT_EQ(CountUntilWait(MakeQueue(), kMostOps), kMostOps);
  Check(sw_semaphore_signal(go, 1));
  EXPECT_EQ(Download(x), Floats{2 * kMostOps});
}

// No two have the same size, so the pool evicts them while their work still holds them.
TEST_F(WaitingTest, LargeReleasedOutputsDoNotPileUp) {
  constexpr uint64_t kMebibyte = 1 << 20;
  Owned<sw_buffer> source;
  Check(sw_buffer_allocate(device, 4 * kMebibyte, source.out()));
  Check(sw_device_set_memory_budget(device, 40 * kMebibyte));
  int64_t most = 0;
  for (uint64_t size = 8; size < 32; ++size) {  // 468 MiB in all
    Owned<sw_buffer> target;
    Check(sw_buffer_allocate(device, size * kMebibyte, target.out()));
    Check(sw_buffer_copy(nullptr, source, 0, target, 0, 4 * kMebibyte));
    most = std::max<int64_t>(most, mock.allocated);
  }
  // A sixteenth of the mock's memory, the output that passed that, and what is in use.
  EXPECT_LE(most, static_cast<int64_t>((64 + 32 + 40) * kMebibyte));
  Check(sw_device_trim(device));
}

TEST_F(WaitingTest, ALargeWriteIsInterruptedBeforeItsFirstByte) {
  const std::string ones(size_t{33} << 20, 1);
  Owned<sw_buffer> buffer;
  Check(sw_buffer_allocate(device, ones.size(), buffer.out()));
  Check(sw_buffer_write(buffer, 0, "\7", 1));
  is_stalled = true;
  {
    const InterruptCheck check;
    EXPECT_TRUE(
        Fails(sw_buffer_write(buffer, 0, ones.data(), ones.size()), SW_INTERRUPTED, "interrupted"));
    void* data = nullptr;
    EXPECT_TRUE(
        Fails(sw_buffer_map(buffer, 0, 1, SW_ACCESS_READ, &data), SW_INTERRUPTED, "interrupted"));
    EXPECT_TRUE(Fails(sw_device_trim(device), SW_INTERRUPTED, "interrupted"));
  }
  is_stalled = false;
  char first = 0;
  Check(sw_buffer_read(buffer, 0, &first, 1));
  EXPECT_EQ(first, 7);
  buffer = {};
  Check(sw_device_trim(device));
}

TEST(Interrupts, ASemaphoreWaitGoesOnUntilTheCheckSaysOtherwise) {
  Owned<sw_semaphore> semaphore;
  Check(sw_semaphore_create(0, semaphore.out()));
  {
    InterruptCheck check(2);
    EXPECT_TRUE(
        Fails(sw_semaphore_wait(semaphore, 1, SW_WAIT_FOREVER), SW_INTERRUPTED, "interrupted"));
    EXPECT_EQ(check.calls, 2);
  }
  EXPECT_TRUE(Fails(sw_semaphore_wait(semaphore, 1, 60'000'000), SW_TIMEOUT, "timed out"));
}

// Only the last work-item goes on for as long as it is told to.
constexpr const char* kSpin = R"(
def spin(x, goes_on):
    i = sw.global_id(0)
    x[i] = 1
    while i == len(x) - 1 and goes_on[0] != 0:
        x[i] = 2
)";

TEST(Interrupts, AnEndlessKernelStopsOnAnyThreadAndItsArraysStayUsable) {
  constexpr int64_t kItems = 1 << 16;
  const Owned<sw_function> spin = stridewise::MakeKernel(kSpin);
  for (const char* driver : {"local-sync", "local-task"}) {
    const Owned<sw_device> cpu = GetDevice(driver);
    const Owned<sw_view> x = Upload(cpu, Floats(kItems));
    const Owned<sw_list> endless = ListOf(x, Upload(cpu, {1}));
    {
      const InterruptCheck check(2);
      EXPECT_TRUE(Fails(sw_kernel_dispatch(spin, nullptr, endless, 1, &kItems, nullptr),
                        SW_INTERRUPTED, "interrupted"));
      EXPECT_EQ(check.calls, 2);
    }
    EXPECT_EQ(Download(x).size(), kItems);
    stridewise::Dispatch(spin, {kItems}, x, Upload(cpu, {0}));
    EXPECT_EQ(Download(x), Floats(kItems, 1));
  }
}

TEST(Interrupts, WaitingForCpuWorkThatWasHeldBackCanTimeOut) {
  static std::atomic<bool> may_end = false;
  const sw_native_kernel_source source = {.struct_size = sizeof source,
                                          .function =
                                              [](void* const* arguments, int64_t, int64_t) {
                                                may_end.wait(false);
                                                *static_cast<float*>(arguments[0]) = 7;
                                              },
                                          .signature = "float32* x"};
  Owned<sw_function> kernel;
  Check(sw_kernel_create_native(&source, kernel.out()));
  const Owned<sw_device> cpu = GetDevice("local-sync");
  const Owned<sw_view> x = Upload(cpu, {0});
  Owned<sw_queue> queue;
  Owned<sw_semaphore> go;
  Check(sw_queue_get_default(cpu, queue.out()));
  Check(sw_semaphore_create(0, go.out()));
  Check(sw_queue_wait(queue, go, 1));
  stridewise::Dispatch(kernel, {1}, x);
  Check(sw_semaphore_signal(go, 1));
  EXPECT_TRUE(Fails(sw_queue_synchronize(queue, 1'000'000), SW_TIMEOUT, "timed out"));
  may_end = true;
  may_end.notify_all();
  EXPECT_EQ(Download(x), Floats{7});
}

}  // namespace
}  // namespace sw::test
