// How long a fused function keeps its traces, and with them the arrays that they captured.

#include <algorithm>
#include <memory>

#include "tests/system/stress/support.h"

namespace stridewise::test {
namespace {

constexpr int64_t kCount = 25 << 20;  // 100 MiB of int32

class Traces : public testing::Test {
 protected:
  using Elements = std::shared_ptr<int32_t[]>;

  // Those that are never touched take no memory.
  Elements Allocate() {
    Elements elements = std::make_unique_for_overwrite<int32_t[]>(kCount);
    arrays_.push_back(elements);
    return elements;
  }

  View Wrap(const Elements& elements) const {
    const sw_deleter release = [](void* owner) { delete static_cast<Elements*>(owner); };
    Buffer buffer;
    Check(sw_buffer_wrap(device, elements.get(), kCount * sizeof(int32_t), 0, release,
                         new Elements(elements), buffer.out()));
    View view;
    Check(sw_view_create(buffer, SW_INT32, 1, &kCount, nullptr, 0, 0, view.out()));
    return view;
  }

  View LargeArray(int32_t first) {
    const Elements elements = Allocate();
    elements[0] = first;
    return Wrap(elements);
  }

  int64_t ArraysAlive() const {
    return std::ranges::count_if(arrays_, [](const auto& array) { return !array.expired(); });
  }

  // A function that gives the first element of the array for its argument.
  Function FuseFirstOf(std::function<View(int32_t)> array_for) {
    return Fuse("first", [this, array_for = std::move(array_for)](const sw_list* arguments) {
      ++traces;
      int64_t number = 0;
      Check(sw_list_get_int64(arguments, 0, &number));
      return Op("add", Slice(array_for(static_cast<int32_t>(number)), 0, 1), 0);
    });
  }

  static void CallEach(const Function& function, int32_t count) {
    for (int32_t i = 0; i < count; ++i) {
      EXPECT_EQ(ToHost<int32_t>(ViewAt(Call(function, i), 0)), Ints{i});
    }
  }

  const Device device = GetDevice("local-sync");
  int traces = 0;

 private:
  std::vector<std::weak_ptr<int32_t[]>> arrays_;
};

TEST_F(Traces, HoldABoundedAmountOfConstantsUntilATrim) {
  const Function first = FuseFirstOf([&](int32_t number) { return LargeArray(number); });
  CallEach(first, 10);
  EXPECT_EQ(ArraysAlive(), 3);  // the newest, and those that fit in 256 MiB
  Check(sw_device_trim(GetDevice("local-task")));
  EXPECT_EQ(ArraysAlive(), 3);
  Check(sw_device_trim(device));
  EXPECT_EQ(ArraysAlive(), 0);
  CallEach(first, 10);
}

TEST_F(Traces, PayForTheProgramsArraysOnlyOnceItLetsGoOfThem) {
  std::vector<View> weights(8);
  for (int32_t i = 0; i < 8; ++i) weights[i] = LargeArray(i);
  const Function first = FuseFirstOf([&](int32_t number) { return Slice(weights[number], 0, 2); });
  CallEach(first, 7);
  CallEach(first, 7);
  EXPECT_EQ(traces, 7);
  for (int32_t i = 0; i < 7; ++i) weights[i] = {};
  Call(first, 7);
  EXPECT_EQ(ArraysAlive(), 3);
}

TEST_F(Traces, DoNotPayForWhatTheNewestHoldsToo) {
  const Elements shared = Allocate();
  // Each trace wraps the memory anew, as a body that uses a NumPy array does.
  const Function first = FuseFirstOf([&](int32_t number) {
    shared[number] = number;
    return Slice(Wrap(shared), number, number + 1);
  });
  CallEach(first, 8);
  CallEach(first, 8);
  EXPECT_EQ(traces, 8);
}

}  // namespace
}  // namespace stridewise::test
