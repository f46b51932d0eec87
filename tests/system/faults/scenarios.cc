#include <dlpack/dlpack.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <future>
#include <numeric>

#include "tests/system/faults/trial.h"

namespace stridewise::test {
namespace {

constexpr int64_t kRows = Trial::kRows;
constexpr int64_t kColumns = Trial::kColumns;
constexpr int64_t kCount = Trial::kCount;
constexpr uint64_t kBytes = kCount * sizeof(float);
// A wait that takes this long has hung.
constexpr uint64_t kHungNs = 20'000'000'000;

Numbers Plus(const Trial& trial, float addend) {
  return trial.Mapped([=](float value) { return value + addend; });
}

Numbers ColumnSums(const Numbers& values) {
  Numbers sums(kColumns);
  for (int64_t i = 0; i < kCount; ++i) sums[i % kColumns] += values[i];
  return sums;
}

View OpOn(sw_queue* queue, const char* name, const List& arguments, const View& target = {}) {
  const List results = MakeList();
  Check(sw_op_call(name, queue, arguments, MakeList(target), results));
  return ViewAt(results, 0);
}

View Reshaped(const View& view, const std::vector<int64_t>& shape) {
  View reshaped;
  Check(sw_view_reshape(view, static_cast<int32_t>(shape.size()), shape.data(), reshaped.out()));
  return reshaped;
}

View Moved(const View& view, sw_device* device) {
  View moved;
  Check(sw_view_to_device(view, device, moved.out()));
  return moved;
}

sw_buffer* BufferOf(const View& view) { return internal::Describe(view).buffer; }

void EagerOps(Trial& trial) {
  const View sum = trial.Expect(Op("add", trial.input, 1.0), Plus(trial, 1));
  trial.Overwrite(sum, Plus(trial, 3), [&] { OpOn(nullptr, "add", MakeList(sum, 2.0), sum); });
  trial.Read(Op("sum", sum, 0), ColumnSums(Plus(trial, 3)));
}

// The failure is an error of the caller's, whose message needs memory too.
void BadIndex(Trial& trial) {
  const View indexes = FromHost(trial.device, {2}, std::array<int32_t, 2>{1, kRows});
  try {
    ToHost<float>(trial.Expect(Op("take", trial.input, indexes, 0), {}));
    ADD_FAILURE() << "the index has passed";
  } catch (const Error& error) {
    if (error.code() != SW_OUT_OF_RANGE) throw;
  }
}

void FusedKernels(Trial& trial) {
  const Function centre = Fuse("centre", [](const sw_list* arguments) {
    const View x = ViewAt(arguments, 0);
    const View y = ViewAt(arguments, 1);
    const View centred = Op("subtract", x, Op("min", x));
    OpOn(nullptr, "add", MakeList(y, 1.0), y);
    return Op("sum", centred, 0);
  });
  const View copy = trial.Expect(Op("copy", trial.input), trial.values);
  View sums;
  trial.Overwrite(copy, Plus(trial, 1), [&] { sums = ViewAt(Call(centre, trial.input, copy), 0); });
  const float least = *std::min_element(trial.values.begin(), trial.values.end());
  trial.Read(sums, ColumnSums(Plus(trial, -least)));
}

// The second call records the plan, and the third finds the recording.
void Replays(Trial& trial) {
  constexpr int64_t kLength = 4;
  constexpr int kLinks = 3;
  const Function chain = Fuse("chain", [](const sw_list* arguments) {
    View x = ViewAt(arguments, 0);
    for (int i = 0; i < kLinks; ++i) x = Op("cumulative_sum", Op("add", x, ViewAt(arguments, 1)));
    return x;
  });
  const Numbers start(trial.values.begin(), trial.values.begin() + kLength);
  const View x = FromHost(trial.device, {kLength}, start);
  for (const float addend : {1.0F, 2.0F, 3.0F}) {
    Numbers values = start;
    for (int i = 0; i < kLinks; ++i) {
      for (float& value : values) value += addend;
      std::partial_sum(values.begin(), values.end(), values.begin());
    }
    trial.Read(ViewAt(Call(chain, x, double{addend}), 0), values);
  }
}

void ShapeFromValues(Trial& trial) {
  const float threshold = trial.values[0] + 8;
  Numbers chosen;
  std::copy_if(trial.values.begin(), trial.values.end(), std::back_inserter(chosen),
               [&](float value) { return value > threshold; });
  trial.Read(Op("index", trial.input, MakeList(Op("greater", trial.input, threshold))), chosen);
}

void Algorithms(Trial& trial) {
  Numbers sorted = trial.values;
  std::sort(sorted.begin(), sorted.end());
  const View flat = trial.Expect(Op("sort", Reshaped(trial.input, {kCount})), sorted);
  std::partial_sum(sorted.begin(), sorted.end(), sorted.begin());
  trial.Read(Op("cumulative_sum", flat), sorted);
  const View ones = FromHost(trial.device, {1, kRows}, Numbers(kRows, 1));
  trial.Read(Op("matmul", ones, trial.input), ColumnSums(trial.values));
}

void UserKernel(Trial& trial) {
  const Function kernel = MakeKernel(
      "def add_to(x, y):\n"
      "    i, j = sw.global_id(0), sw.global_id(1)\n"
      "    y[i, j] += x[i, j + int(x[i, j] < 0)]\n");
  const View y = trial.Expect(Op("copy", trial.input), trial.values);
  const Numbers doubled = trial.Mapped([](float value) { return 2 * value; });
  trial.Overwrite(y, doubled, [&] { Dispatch(kernel, {kRows, kColumns}, trial.input, y); });
  trial.Read(y, doubled);
}

// Only the ends of the pieces hold anything, which keeps the test's own work small.
void TransferInPieces(Trial& trial) {
  constexpr size_t kPiece = (size_t{8} << 20) / sizeof(float);
  static Numbers& large = *new Numbers(kPiece + 100);
  const std::array<size_t, 4> marks = {0, kPiece - 1, kPiece, large.size() - 1};
  for (size_t i = 0; i < marks.size(); ++i) large[marks[i]] = trial.values[i];
  const View array = FromHost(trial.device, {std::ssize(large)}, large);
  for (const size_t mark : marks) large[mark] = -1;
  Check(sw_view_read(array, large.data(), large.size() * sizeof(float)));
  for (size_t i = 0; i < marks.size(); ++i) EXPECT_EQ(large[marks[i]], trial.values[i]);
}

void BetweenDevices(Trial& trial) {
  const View here = trial.Expect(Moved(trial.other_input, trial.device), trial.values);
  const View sum = trial.Expect(Op("add", here, 1.0), Plus(trial, 1));
  trial.Read(Moved(sum, trial.other), Plus(trial, 1));
}

// The gate holds all back, so that the work is left to the queues' own threads. Other threads wait
// for a semaphore, and for a queue of the other device that waits for that.
void TwoQueues(Trial& trial) {
  std::array<Queue, 3> queues;
  const auto& [first, second, elsewhere] = queues;
  for (Queue& queue : queues) {
    Check(sw_queue_create(&queue == &elsewhere ? trial.other : trial.device, queue.out()));
  }
  Semaphore done;
  Check(sw_semaphore_create(0, done.out()));
  std::vector<std::future<void>> waiters;
  {
    Semaphore gate;
    Check(sw_semaphore_create(0, gate.out()));
    const auto open = [](sw_semaphore* held) { EXPECT_EQ(sw_semaphore_signal(held, 1), nullptr); };
    const std::unique_ptr<sw_semaphore, decltype(open)> opener(gate);
    Check(sw_queue_wait(first, gate, 1));
    const View y = trial.Expect(OpOn(first, "add", MakeList(trial.input, 1.0)), Plus(trial, 1));
    trial.Expect(OpOn(second, "add", MakeList(y, 1.0)), Plus(trial, 2));
    Check(sw_queue_signal(second, done, 1));
    Check(sw_queue_wait(elsewhere, done, 1));
    waiters.push_back(
        std::async(std::launch::async, [&] { Check(sw_semaphore_wait(done, 1, kHungNs)); }));
    waiters.push_back(
        std::async(std::launch::async, [&] { Check(sw_queue_synchronize(queues[2], kHungNs)); }));
  }
  Check(sw_queue_synchronize(second, kHungNs));
  for (std::future<void>& waiter : waiters) waiter.get();
}

void MappedMemory(Trial& trial) {
  const View y = trial.Expect(Op("add", trial.input, 1.0), Plus(trial, 1));
  void* data = nullptr;
  Check(sw_buffer_map(BufferOf(y), 0, kBytes, SW_ACCESS_READ | SW_ACCESS_WRITE, &data));
  auto* mapped = static_cast<float*>(data);
  EXPECT_TRUE(Numbers(mapped, mapped + kCount) == Plus(trial, 1));
  std::copy(trial.values.begin(), trial.values.end(), mapped);
  trial.Overwrite(y, trial.values, [&] { Check(sw_buffer_unmap(BufferOf(y), data)); });
  const float zero = 0;
  trial.Overwrite(y, Numbers(kCount), [&] {
    Check(sw_buffer_fill(nullptr, BufferOf(y), 0, kBytes, &zero, sizeof zero));
  });
  trial.Read(y, Numbers(kCount));
}

// The memory is freed by its deleter, which must not run while work still uses it.
void WrappedMemory(Trial& trial) {
  struct alignas(1 << 16) Pages {
    std::array<float, kCount> values;
  };
  auto pages = std::make_unique<Pages>();
  std::copy(trial.values.begin(), trial.values.end(), pages->values.begin());
  const auto overwrite_and_free = [](void* pointer) {
    std::unique_ptr<Pages>(static_cast<Pages*>(pointer))->values.fill(-1);
  };
  Buffer buffer;
  Check(sw_buffer_wrap(trial.device, pages.get(), sizeof(Pages), 0, overwrite_and_free, pages.get(),
                       buffer.out()));
  std::ignore = pages.release();
  View view;
  Check(sw_view_create(buffer, SW_FLOAT32, 1, &kCount, nullptr, 0, 0, view.out()));
  trial.Expect(Op("add", view, 1.0), Plus(trial, 1));
}

void DlpackBothWays(Trial& trial) {
  const View y = trial.Expect(Op("add", trial.input, 1.0), Plus(trial, 1));
  const sw_dlpack_device host = {kDLCPU, 0};
  DLManagedTensorVersioned* exported = nullptr;
  Check(sw_dlpack_export(y, &host, 0, &exported));
  std::unique_ptr<DLManagedTensorVersioned, void (*)(DLManagedTensorVersioned*)> owner(
      exported, exported->deleter);
  const auto* data = static_cast<const float*>(exported->dl_tensor.data);
  EXPECT_TRUE(Numbers(data, data + kCount) == Plus(trial, 1));
  View imported;
  Check(sw_dlpack_import(exported, trial.device, 0, imported.out()));
  std::ignore = owner.release();
  trial.Read(Op("add", imported, 1.0), Plus(trial, 2));
}

void Files(Trial& trial) {
  const View y = trial.Expect(Op("add", trial.input, 1.0), Plus(trial, 1));
  for (const std::string kind : {".npy", ".npz", ".safetensors"}) {
    const std::string path = testing::TempDir() + "faults_test_" + std::to_string(getpid()) + kind;
    const std::unique_ptr<const char, int (*)(const char*)> remover(path.c_str(), std::remove);
    Check(sw_file_save(path.c_str(), kind == ".npy" ? MakeList(nullptr, y) : MakeList("y", y),
                       nullptr, 0));
    List arrays;
    Check(sw_file_load(path.c_str(), trial.device, 0, kBytes * 2, arrays.out()));
    trial.Read(ViewAt(arrays, 1), Plus(trial, 1));
  }
}

}  // namespace

std::span<const Scenario> Scenarios() {
  static constexpr auto kAll = std::to_array<Scenario>({
      {"EagerOps", EagerOps},
      {"BadIndex", BadIndex},
      {"FusedKernels", FusedKernels},
      {"Replays", Replays},
      {"ShapeFromValues", ShapeFromValues},
      {"Algorithms", Algorithms},
      {"UserKernel", UserKernel},
      {"TransferInPieces", TransferInPieces, true},
      {"BetweenDevices", BetweenDevices},
      {"TwoQueues", TwoQueues},
      {"MappedMemory", MappedMemory},
      {"WrappedMemory", WrappedMemory},
      {"DlpackBothWays", DlpackBothWays},
      {"Files", Files, true},
  });
  return kAll;
}

}  // namespace stridewise::test
