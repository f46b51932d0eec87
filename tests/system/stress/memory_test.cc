// Calls whose shapes never repeat must not make the process grow.

#include <dlpack/dlpack.h>
#include <malloc.h>

#include "tests/abi/support.h"
#include "tests/system/stress/support.h"

namespace stridewise::test {
namespace {

int64_t HeapBytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto info = mallinfo2();
#else
  const auto info = mallinfo();
#endif
  return static_cast<int64_t>(info.uordblks) + static_cast<int64_t>(info.hblkhd);
}

class Mixer {
 public:
  // Not counting those that only handle lists and references.
  static constexpr int64_t kCallsInRound = 20;

  explicit Mixer(sw_device* device) : device_(device), source_(Counting(device, 1 << 14)) {}

  // The sizes repeat only after many more rounds than any cache has entries.
  void Round(int64_t round) {
    const int64_t count = 2 + (round * 7919 % 16'381);
    const View x = Slice(source_, 0, count);
    const View doubled = Op("add", x, x);
    const View fused = ViewAt(Call(fused_, doubled, round), 0);
    const View shifted = Op("empty_like", fused);
    Dispatch(kernel_, {count}, fused, shifted);
    const View last = Slice(shifted, count - 1, count);
    const View both = Op("concat", std::vector{last, x});
    EXPECT_EQ(CodeOf(sw_op_call("add", nullptr, MakeList(x, both), nullptr, nullptr)),
              SW_INVALID_ARGUMENT);
    const View head = Slice(both, 0, 2);
    EXPECT_EQ(ToHost<int32_t>(Reimport(head)), (Ints{static_cast<int32_t>((4 * count) - 3), 0}));
    UseAQueue(count);
    Fuse("brief", [](const sw_list* arguments) { return ViewAt(arguments, 0); });
  }

 private:
  View Reimport(const View& x) const {
    const sw_dlpack_device host{kDLCPU, 0};
    DLManagedTensorVersioned* tensor = nullptr;
    Check(sw_dlpack_export(x, &host, SW_DLPACK_COPY_ALWAYS, &tensor));
    View imported;
    Check(sw_dlpack_import(tensor, nullptr, 0, imported.out()));
    return imported;
  }

  void UseAQueue(int64_t size) const {
    const Queue queue = NewQueue(device_);
    const Semaphore done = NewSemaphore();
    Buffer buffer;
    Check(sw_buffer_allocate(device_, size, buffer.out()));
    Check(sw_buffer_fill(queue, buffer, 0, size, "x", 1));
    Check(sw_queue_synchronize(queue, SW_WAIT_FOREVER));
    Check(sw_queue_signal(queue, done, 1));
  }

  sw_device* const device_;
  const View source_;
  const Function fused_ = Fuse(
      "twice", [](const sw_list* arguments) { return Op("multiply", ViewAt(arguments, 0), 2); });
  const Function kernel_ =
      MakeKernel("def next(x, out):\n    i = sw.global_id(0)\n    out[i] = x[i] + 1\n");
};

class MemoryTest : public testing::TestWithParam<const char*> {};

// Caches take a while to fill, so the peak of the last third is compared with that of the rest.
TEST_P(MemoryTest, StaysFlat) {
  const Device device = GetDevice(GetParam());
  // Validation's own tables are full long before the shorter run ends.
  const bool is_long = GetParam() == std::string("local-task") && !sw::test::IsValidating();
  const int64_t rounds = Scaled(is_long ? 1'000'000 : 60'000) / Mixer::kCallsInRound;
  Mixer mixer(device);
  std::array<int64_t, 2> peaks{};
  for (int64_t round = 0; round < rounds && !HasFailure(); ++round) {
    mixer.Round(round);
    if (round % 32 != 0) continue;
    int64_t& peak = peaks[3 * round / rounds / 2];
    peak = std::max(peak, HeapBytes());
  }
  EXPECT_GT(peaks[0], 0) << "the heap cannot be measured";
  EXPECT_LT(peaks[1] - peaks[0], 1 << 20) << "from " << peaks[0] << " bytes";
  EXPECT_LE(Query(device, "bytes_pooled"), 64 << 20);
  RecordProperty("heap_bytes", std::to_string(peaks[0]) + ", then " + std::to_string(peaks[1]));
}

INSTANTIATE_TEST_SUITE_P(All, MemoryTest,
                         testing::Values("local-sync", "local-task", "vulkan", "opencl",
                                         "level-zero"));

}  // namespace
}  // namespace stridewise::test
