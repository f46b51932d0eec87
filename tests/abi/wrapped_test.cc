// Buffers that wrap the same host memory are ordered as one buffer is.

#include <array>
#include <memory>

#include "tests/abi/support.h"

namespace sw::test {
namespace {

class WrappedTest : public testing::TestWithParam<const char*> {
 protected:
  static constexpr int64_t kPage = 1 << 14;  // in floats
  struct alignas(kPage * sizeof(float)) Pages {
    std::array<float, 3 * kPage> floats{};
  };

  WrappedTest() {
    for (Owned<sw_queue>* queue : {&held, &other}) Check(sw_queue_create(device, queue->out()));
    Check(sw_semaphore_create(0, go.out()));
  }
  void TearDown() override { Check(sw_device_synchronize(device, SW_WAIT_FOREVER)); }

  Owned<sw_view> Wrap(int64_t first_page, int64_t page_count) const {
    const int64_t count = page_count * kPage;
    Owned<sw_buffer> buffer;
    Check(sw_buffer_wrap(device, &pages->floats[first_page * kPage], count * sizeof(float), 0,
                         nullptr, nullptr, buffer.out()));
    Owned<sw_view> view;
    Check(sw_view_create(buffer, SW_FLOAT32, 1, &count, nullptr, 0, 0, view.out()));
    return view;
  }

  void Hold() const { Check(sw_queue_wait(held, go, 1)); }
  void ExpectOtherWaitsAndLetGo() const {
    EXPECT_TRUE(Fails(sw_queue_synchronize(other, 20'000'000), SW_TIMEOUT, "timed out"));
    Check(sw_semaphore_signal(go, 1));
  }

  const std::unique_ptr<Pages> pages = std::make_unique<Pages>();
  const Owned<sw_device> device = GetDevice(GetParam());
  Owned<sw_queue> held;
  Owned<sw_queue> other;
  Owned<sw_semaphore> go;
};

TEST_P(WrappedTest, AReadFollowsAWriteOnAnotherQueue) {
  const Owned<sw_view> written = Wrap(0, 2);
  Hold();
  CallOp("add", ListOf(written, 1), held, written);
  const Owned<sw_view> sum = CallOp("sum", ListOf(Wrap(1, 2)), other);
  ExpectOtherWaitsAndLetGo();
  EXPECT_EQ(Download(sum), Floats{kPage});
}

TEST_P(WrappedTest, AWriteFollowsAReadOnAnotherQueue) {
  const Owned<sw_view> written = Wrap(1, 2);
  Hold();
  const Owned<sw_view> sum = CallOp("sum", ListOf(Wrap(0, 2)), held);
  CallOp("add", ListOf(written, 1), other, written);
  ExpectOtherWaitsAndLetGo();
  EXPECT_EQ(Download(sum), Floats{0});
}

TEST_P(WrappedTest, TheHostReadsWhatWasWrittenThroughAnotherBuffer) {
  const Owned<sw_view> written = Wrap(0, 2);
  const Owned<sw_view> read = Wrap(1, 1);
  CallOp("add", ListOf(written, 1), other, written);
  EXPECT_TRUE(Download(read) == Floats(kPage, 1));
}

TEST_P(WrappedTest, NeighboursDoNotWaitForEachOther) {
  const Owned<sw_view> first = Wrap(0, 1);
  const Owned<sw_view> second = Wrap(1, 1);
  Hold();
  CallOp("add", ListOf(first, 1), held, first);
  CallOp("add", ListOf(second, 2), other, second);
  EXPECT_EQ(sw_queue_synchronize(other, 60'000'000'000), nullptr);
  Check(sw_semaphore_signal(go, 1));
  EXPECT_TRUE(Download(second) == Floats(kPage, 2));
}

INSTANTIATE_TEST_SUITE_P(All, WrappedTest, testing::Values("local-task", "vulkan"), NameOfDriver);

}  // namespace
}  // namespace sw::test
