// Eight threads that share everything that may be shared.

#include <dlpack/dlpack.h>
#include <unistd.h>

#include <atomic>
#include <barrier>
#include <filesystem>
#include <mutex>

#include "tests/system/stress/support.h"

namespace stridewise::test {
namespace {

constexpr int kThreads = 8;
// Enough for local-task to call on its pool.
constexpr int64_t kLongest = 100'000;

// While one lives, threads meet the compilers at work, whatever earlier runs have left on disk.
class EmptyKernelCache {
 public:
  EmptyKernelCache() { Check(sw_configure("cache_dir", folder_.c_str())); }
  EmptyKernelCache(const EmptyKernelCache&) = delete;
  EmptyKernelCache& operator=(const EmptyKernelCache&) = delete;
  ~EmptyKernelCache() {
    EXPECT_EQ(CodeOf(sw_configure("cache_dir", nullptr)), SW_OK);
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

 private:
  const std::string folder_ = testing::TempDir() + "threads-" + std::to_string(getpid());
};

// An array that should hold first, first + step, and so on.
struct Progression {
  View view;
  int64_t count = 0;
  int64_t first = 0;
  int64_t step = 1;

  void Verify() const {
    Ints expected(count);
    for (int64_t i = 0; i < count; ++i) expected[i] = static_cast<int32_t>(first + (i * step));
    if (ToHost<int32_t>(view) != expected) throw std::runtime_error("wrong values");
  }
};

class Workshop {
 public:
  explicit Workshop(sw_device* device) : device_(device), shared_(Counting(device, kLongest)) {}

  // Leaves its result for another thread to check and release, with the work perhaps in flight.
  void Step(Random& random) {
    Progression made = Make(random, random.OneIn(50) ? kLongest : random.Between(2, 3000));
    {
      const std::scoped_lock lock(mutex_);
      std::swap(made, left_);
    }
    if (made.view != nullptr && !random.OneIn(4)) made.Verify();
  }

 private:
  Progression Make(Random& random, int64_t count) {
    const View x = Slice(shared_, 0, count);
    switch (random.Between(0, 7)) {
      case 0: return {Op("add", x, x), count, 0, 2};
      case 1: return {ViewAt(Call(fused_, x, nested_), 0), count, 7, 3};
      case 2: return {CallWithSharedList(), 100, 5, 1};
      case 3: return {RunKernel(x, count), count, 1, 1};
      case 4: return {OnOwnQueue(x), count, 0, -1};
      case 5: return {ThroughDlpack(Op("add", x, 9)), count, 9, 1};
      case 6: return {Op("sum", Slice(x, 0, 2), nullptr, DType{SW_INT32}, true), 1, 1, 0};
      default: break;
    }
    Check(random.OneIn(4) ? sw_device_trim(device_) : sw_device_synchronize(device_, UINT64_MAX));
    EXPECT_GT(Query(device_, "bytes_in_use"), 0);
    return {x, count};
  }

  View CallWithSharedList() const {
    const List results = MakeList();
    Check(sw_op_call("add", nullptr, arguments_, nullptr, results));
    return ViewAt(results, 0);
  }

  View RunKernel(const View& x, int64_t count) const {
    View out = Op("empty_like", x);
    Dispatch(kernel_, {count}, x, out);
    return out;
  }

  View OnOwnQueue(const View& x) const {
    const Queue queue = NewQueue(device_);
    const Semaphore gate = NewSemaphore();
    const List results = MakeList();
    Check(sw_op_call("negative", queue, MakeList(x), nullptr, results));
    Check(sw_queue_signal(queue, gate, 1));
    Check(sw_semaphore_wait(gate, 1, SW_WAIT_FOREVER));
    return ViewAt(results, 0);
  }

  View ThroughDlpack(const View& x) const {
    const sw_dlpack_device host{kDLCPU, 0};
    DLManagedTensorVersioned* tensor = nullptr;
    Check(sw_dlpack_export(x, &host, 0, &tensor));
    View imported;
    Check(sw_dlpack_import(tensor, device_, 0, imported.out()));
    return imported;
  }

  sw_device* const device_;
  const View shared_;
  const View seven_ = Slice(shared_, 7, 8);
  const List arguments_ = MakeList(Slice(shared_, 0, 100), 5);
  const List nested_ = MakeList(MakeList(1, 2), "unused");
  const Function fused_ = Fuse("line", [this](const sw_list* arguments) {
    return Op("add", Op("multiply", ViewAt(arguments, 0), 3), seven_);
  });
  const Function kernel_ =
      MakeKernel("def next(x, out):\n    i = sw.global_id(0)\n    out[i] = x[i] + 1\n");
  std::mutex mutex_;
  Progression left_;
};

// The sizes are so many that the caches of traces and of plans evict while they are in use.
TEST_P(EachDriver, EightThreadsShareEverything) {
  const EmptyKernelCache cache;
  const int64_t in_use = Query(device, "bytes_in_use");
  for (const int64_t steps : {int64_t{8}, int64_t{8}, Scaled(is_quick() ? 2500 : 150)}) {
    Workshop workshop(device);
    OnThreads(kThreads, [&](int thread) {
      Random random(thread);
      for (int64_t step = 0; step < steps; ++step) workshop.Step(random);
    });
  }
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
  EXPECT_EQ(Query(device, "bytes_in_use"), in_use);
}

TEST_P(EachDriver, FirstCallsRace) {
  const EmptyKernelCache cache;
  const View x = Counting(device, 50);
  for (int round = 0; round < (is_quick() ? 30 : 2); ++round) {
    const Function fused = Fuse("new", [round](const sw_list* arguments) {
      return Op("subtract", Op("multiply", ViewAt(arguments, 0), round), 1);
    });
    OnThreads(kThreads,
              [&](int) { Progression{ViewAt(Call(fused, x), 0), 50, -1, round}.Verify(); });
  }
}

TEST(Threads, CannotCloseARingOfLists) {
  for (const int count : {2, kThreads}) {
    const int64_t rounds = Scaled(500);
    std::vector<List> lists(count * rounds);
    for (List& list : lists) list = MakeList();
    std::vector<std::atomic<int>> refused(rounds);
    std::barrier together(count);
    OnThreads(count, [&](int thread) {
      for (int64_t round = 0; round < rounds; ++round) {
        const List* ring = &lists[round * count];
        together.arrive_and_wait();
        sw_status* status = sw_list_set_object(ring[thread], SW_APPEND, ring[(thread + 1) % count]);
        if (CodeOf(status) == SW_INVALID_ARGUMENT) ++refused[round];
      }
    });
    for (const std::atomic<int>& refusals : refused) ASSERT_EQ(refusals, 1);
  }
}

}  // namespace
}  // namespace stridewise::test
