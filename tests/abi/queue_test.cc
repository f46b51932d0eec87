// Order, semaphores, batches, the pool, and failures after a call has returned.

#include <thread>

#include "tests/abi/mock_driver.h"
#include "tests/abi/support.h"

namespace sw::test {
namespace {

constexpr uint64_t kBriefly = 2'000'000;
constexpr uint64_t kPatiently = 60'000'000'000;

using client::NewQueue;
using client::NewSemaphore;

TEST(Semaphores, OnlyRise) {
  const Owned<sw_semaphore> semaphore = NewSemaphore();
  Check(sw_semaphore_signal(semaphore, 5));
  EXPECT_TRUE(Fails(sw_semaphore_signal(semaphore, 5), SW_INVALID_ARGUMENT, "is at 5"));
  Check(sw_semaphore_wait(semaphore, 4, 0));
  EXPECT_TRUE(Fails(sw_semaphore_wait(semaphore, 6, kBriefly), SW_TIMEOUT, "waiting for 6"));
}

TEST_P(DriverTest, AWaitMayComeBeforeItsSignal) {
  Owned<sw_queue> queue;
  Check(sw_queue_get_default(device, queue.out()));
  const Owned<sw_semaphore> go = NewSemaphore();
  const Owned<sw_semaphore> done = NewSemaphore();
  const Owned<sw_view> x = Upload(device, {1, 2});
  Check(sw_queue_wait(queue, go, 1));
  const Owned<sw_view> y = CallOp("add", ListOf(x, 1));
  Check(sw_queue_signal(queue, done, 1));
  EXPECT_TRUE(Fails(sw_semaphore_wait(done, 1, kBriefly), SW_TIMEOUT, "timed out"));
  EXPECT_TRUE(Fails(sw_device_synchronize(device, kBriefly), SW_TIMEOUT, "timed out"));

  // Transfers neither wait for the held queue nor overtake its reads.
  EXPECT_EQ(Download(Upload(device, {7})), Floats{7});
  Owned<sw_view> transposed;
  Check(sw_view_transpose(Upload(device, Counting(4), {2, 2}), 2, nullptr, transposed.out()));
  EXPECT_EQ(Download(transposed), (Floats{0, 2, 1, 3}));
  Check(sw_buffer_write(Describe(x).buffer, 0, Floats{8, 9}.data(), 8));

  Check(sw_semaphore_signal(go, 1));
  Check(sw_semaphore_wait(done, 1, kPatiently));
  EXPECT_EQ(Download(y), (Floats{2, 3}));
  EXPECT_EQ(Download(x), (Floats{8, 9}));
}

TEST_P(DriverTest, QueuesThatShareAnArrayTakeTurns) {
  const std::vector queues = {NewQueue(device), NewQueue(device)};
  const Owned<sw_semaphore> go = NewSemaphore();
  const Owned<sw_view> x = Upload(device, {0});
  Check(sw_queue_wait(queues[0], go, 1));
  float expected = 0;
  for (int i = 0; i < 10; ++i) {
    CallOp("add", ListOf(x, 1), queues[0], x);
    CallOp("multiply", ListOf(x, 2), queues[1], x);
    expected = (expected + 1) * 2;
  }
  Check(sw_semaphore_signal(go, 1));
  EXPECT_EQ(Download(x), Floats{expected});
}

TEST_P(DriverTest, ASemaphoreOrdersTwoDevicesWithNobodyWaiting) {
  const Owned<sw_device> host = GetDevice("local-sync");
  const Owned<sw_semaphore> semaphore = NewSemaphore();
  const Owned<sw_view> y = Upload(host, {3});
  {
    const Owned<sw_queue> second = NewQueue(host);
    Check(sw_queue_wait(second, semaphore, 1));
    CallOp("negative", ListOf(y), second, y);
    Check(sw_queue_signal(second, semaphore, 2));
  }
  const Owned<sw_queue> first = NewQueue(device);
  CallOp("add", ListOf(Upload(device, {1}), 1), first);
  Check(sw_queue_signal(first, semaphore, 1));
  Check(sw_semaphore_wait(semaphore, 2, kPatiently));
  EXPECT_EQ(Download(y), Floats{-3});
}

TEST_P(DriverTest, ThreadsShareADevice) {
  const Owned<sw_view> shared = Upload(device, Counting(100));
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int id = 0; id < 4; ++id) {
    threads.emplace_back([&, id] {
      const Owned<sw_queue> queue = id % 2 == 0 ? NewQueue(device) : Owned<sw_queue>();
      for (int i = 0; i < 50; ++i) {
        const Owned<sw_view> moved = CallOp("add", ListOf(shared, id + i), queue);
        const auto expected = static_cast<float>(4950 + (100 * (id + i)));
        EXPECT_EQ(Download(CallOp("sum", ListOf(moved), queue)), Floats{expected});
      }
    });
  }
}

TEST(Queues, WhatAReleasedOneHeldGoesWithTheNextCall) {
  const Owned<sw_device> device = GetDevice("local-sync");
  const Owned<sw_semaphore> semaphore = NewSemaphore();
  int deleted = 0;
  char byte = 0;
  {
    Owned<sw_buffer> buffer;
    Check(sw_buffer_wrap(
        device, &byte, 1, 0, [](void* count) { ++*static_cast<int*>(count); }, &deleted,
        buffer.out()));
    const Owned<sw_queue> queue = NewQueue(device);
    Check(sw_queue_wait(queue, semaphore, 1));
    Check(sw_buffer_fill(queue, buffer, 0, 1, "x", 1));
    Check(sw_queue_signal(queue, semaphore, 2));
  }
  Check(sw_semaphore_signal(semaphore, 1));
  Check(sw_semaphore_wait(semaphore, 2, kPatiently));
  EXPECT_EQ(byte, 'x');
  CallOp("abs", ListOf(Upload(device, {1})));
  EXPECT_EQ(deleted, 1);
}

TEST(Queues, BelongToOneDevice) {
  const Owned<sw_view> x = Upload(GetDevice("local-task"), {1});
  EXPECT_TRUE(
      Fails(sw_op_call("abs", NewQueue(GetDevice("local-sync")), ListOf(x), nullptr, nullptr),
            SW_INVALID_ARGUMENT, "local-sync:0 and local-task:0"));
}

// Each test has a mock of its own, since some leave theirs unusable.
class MockTest : public testing::Test {
 protected:
  MockDriver& mock =
      MockDriver::Register(testing::UnitTest::GetInstance()->current_test_info()->name());
  const Owned<sw_device> device = GetDevice(mock.name);
  const Owned<sw_view> x = Upload(device, {1, 2});
  Floats two = Floats(2);

  void SetUp() override {
    Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
    mock.batches.clear();
  }
  sw_status* Read(sw_view* view) { return sw_view_read(view, two.data(), 8); }
};

TEST_F(MockTest, SmallWorkIsOneBatchWithBarriersOnlyWhereNeeded) {
  const Owned<sw_view> a = CallOp("add", ListOf(x, 1));
  const Owned<sw_view> b = CallOp("add", ListOf(x, 2));
  const Owned<sw_view> c = CallOp("add", ListOf(a, b));  // read after write
  CallOp("copy", ListOf(x), nullptr, a);                 // write after read
  CallOp("abs", ListOf(x), nullptr, a);                  // write after write
  EXPECT_EQ(Download(c), (Floats{5, 7}));
  EXPECT_EQ(mock.batches,
            std::vector<std::string>{IsValidating() ? "c|dc|dc|d|d|dc" : "dd|d|d|dc"});
}

TEST_F(MockTest, RecycledMemoryIsOrderedAfterItsLastUse) {
  CallOp("add", ListOf(x, 1));
  const int64_t allocated = mock.allocated;
  const Owned<sw_view> y = CallOp("add", ListOf(x, 2));
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
  EXPECT_EQ(mock.allocated, allocated);
  EXPECT_EQ(mock.batches, (IsValidating() ? std::vector<std::string>{"c|dc|c|d", "cc"}
                                          : std::vector<std::string>{"d|d"}));
}

TEST_F(MockTest, AFailedBatchMarksItsOutputsAndTheirDependants) {
  const Owned<sw_semaphore> go = NewSemaphore();
  const Owned<sw_semaphore> done = NewSemaphore();
  const Owned<sw_queue> queue = NewQueue(device);
  const Owned<sw_queue> other = NewQueue(device);
  Check(sw_queue_wait(queue, go, 1));
  const Owned<sw_view> failed = CallOp("add", ListOf(x, 1), queue);
  const Owned<sw_view> dependant = CallOp("abs", ListOf(failed), other);
  Check(sw_queue_signal(queue, done, 1));
  mock.submit_failure = SW_OUT_OF_MEMORY;
  Check(sw_semaphore_signal(go, 1));

  EXPECT_TRUE(Fails(sw_semaphore_wait(done, 1, kPatiently), SW_OUT_OF_MEMORY, "failed to submit"));
  for (sw_view* view : {failed.get(), dependant.get(), failed.get()}) {
    EXPECT_TRUE(Fails(Read(view), SW_OUT_OF_MEMORY, "failed to submit"));
  }
  EXPECT_TRUE(
      Fails(sw_op_call("abs", other, ListOf(failed), nullptr, nullptr), SW_OUT_OF_MEMORY, "abs"));
  EXPECT_TRUE(Fails(sw_queue_synchronize(queue, kPatiently), SW_OUT_OF_MEMORY, "failed to submit"));
  Check(sw_queue_synchronize(queue, kPatiently));
  EXPECT_EQ(Download(CallOp("add", ListOf(x, 1))), (Floats{2, 3}));
}

TEST_F(MockTest, AFailureStaysWithItsArrayWhenTheMemoryIsReused) {
  Owned<sw_queue> queue;
  Check(sw_queue_get_default(device, queue.out()));
  const Owned<sw_semaphore> go = NewSemaphore();
  Check(sw_queue_wait(queue, go, 1));
  Owned<sw_view> failed = CallOp("add", ListOf(x, 1));
  Check(sw_queue_wait(queue, go, 2));
  const Owned<sw_view> dependant = CallOp("abs", ListOf(failed));
  mock.submit_failure = SW_OUT_OF_MEMORY;
  Check(sw_semaphore_signal(go, 1));
  EXPECT_TRUE(Fails(sw_queue_synchronize(queue, kBriefly), SW_TIMEOUT, "timed out"));
  const int64_t allocated = mock.allocated;
  failed = {};
  const Owned<sw_view> next_owner = CallOp("negative", ListOf(x));
  EXPECT_EQ(mock.allocated, allocated);
  Check(sw_semaphore_signal(go, 2));
  EXPECT_TRUE(Fails(Read(dependant), SW_OUT_OF_MEMORY, "failed to submit"));
  EXPECT_EQ(Download(next_owner), (Floats{-1, -2}));
}

TEST_F(MockTest, AQueueForEachJobDoesNotPileUp) {
  for (int i = 0; i < 200; ++i) CallOp("abs", ListOf(x), NewQueue(device));
  EXPECT_LE(mock.queues, 10);
}

TEST_F(MockTest, TheHostKeepsOffMemoryThatWorkIsReading) {
  mock.shows_memory = true;
  const Owned<sw_view> visible = Upload(device, Counting(1000));
  CallOp("abs", ListOf(visible));
  EXPECT_EQ(Download(visible), Counting(1000));
  EXPECT_EQ(mock.batches, std::vector<std::string>{"dc"});

  CallOp("abs", ListOf(visible));
  void* data = nullptr;
  Check(sw_buffer_map(Describe(visible).buffer, 0, 4, SW_ACCESS_READ, &data));
  EXPECT_EQ(mock.batches, (std::vector<std::string>{"dc", "d"}));
  Check(sw_buffer_unmap(Describe(visible).buffer, data));
}

TEST_F(MockTest, AFailedWaitCanBeRepeated) {
  const Owned<sw_view> y = CallOp("add", ListOf(x, 1));
  mock.wait_failure = SW_OUT_OF_MEMORY;
  EXPECT_TRUE(Fails(Read(y), SW_OUT_OF_MEMORY, "failed to wait"));
  EXPECT_EQ(Download(y), (Floats{2, 3}));
}

TEST_F(MockTest, ALostDeviceNeverGivesGarbage) {
  const Owned<sw_view> y = CallOp("add", ListOf(x, 1));
  mock.wait_failure = SW_DEVICE_LOST;
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(Fails(Read(y), SW_DEVICE_LOST, "failed to wait"));
    EXPECT_TRUE(Fails(sw_device_synchronize(device, kPatiently), SW_DEVICE_LOST, "failed to wait"));
  }
  EXPECT_TRUE(
      Fails(sw_op_call("abs", nullptr, ListOf(x), nullptr, nullptr), SW_DEVICE_LOST, "abs"));
}

TEST_F(MockTest, ThePoolGivesMemoryBackUnderPressureAndOnRequest) {
  constexpr int64_t kMebibyte = 1 << 20;
  const int64_t guard = IsValidating() ? 256 : 0;
  const int64_t before = mock.allocated;
  mock.capacity = before + (5 * kMebibyte);
  const auto allocate = [&](int64_t size) {
    Owned<sw_buffer> buffer;
    return sw_buffer_allocate(device, size, buffer.out());
  };
  Check(allocate(3 * kMebibyte));
  EXPECT_EQ(Query(device, "bytes_pooled"), 3 * kMebibyte);
  Check(allocate(4 * kMebibyte));
  EXPECT_EQ(mock.allocated, before + (4 * kMebibyte) + guard);
  EXPECT_TRUE(Fails(allocate(6 * kMebibyte), SW_OUT_OF_MEMORY, "the mock is full"));
  EXPECT_TRUE(Fails(allocate(int64_t{1} << 40), SW_OUT_OF_MEMORY, "largest allocation"));
  EXPECT_EQ(Query(device, "bytes_in_use"), before - guard);
  Check(allocate(kMebibyte));
  Check(sw_device_trim(device));
  EXPECT_EQ(mock.allocated, before);
}

TEST_F(MockTest, AMissingTypeIsNamed) {
  const Owned<sw_list> arguments = ListOf(x);
  Check(sw_list_set_dtype(arguments, SW_APPEND, SW_FLOAT64));
  EXPECT_TRUE(Fails(sw_op_call("astype", nullptr, arguments, nullptr, nullptr), SW_UNSUPPORTED,
                    "cannot compute with float64"));
  EXPECT_EQ(Describe(CallOp("zeros", ListOf(3, nullptr, device))).dtype, sw_dtype{SW_FLOAT32});
}

}  // namespace
}  // namespace sw::test
