// Whole kernels: addressing, control flow, and what the optimiser must leave as it is.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "stridewise/plugin.h"
#include "tests/core/compiler/targets/host/harness.h"
#include "tests/core/compiler/targets/host/reference.h"

namespace sw::test {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;
using enum DType;

TEST(HostPrograms, TailsAtEveryAlignment) {
  constexpr uint32_t kLanes = 1024;
  for (const DType type : {kUint8, kInt16, kFloat32, kFloat64}) {
    for (const bool streaming : {false, true}) {
      Builder b({kLanes, 1, 1});
      const int x = b.AddBinding(streaming);
      const int out = b.AddBinding(streaming);
      const Value i = GlobalId(b, kLanes);
      b.If(i < b.Param(kInt32, 0),
           [&] { b.Store(out, i, b.Load(type, x, i) + b.Number(type, 3)); });
      const ir::Kernel kernel = std::move(b).Finish();
      for (const int n : {0, 1, 7, 15, 16, 17, 63, 65, 1023, 1024, 1025, 1700}) {
        SCOPED_TRACE(testing::Message() << n << " of " << Name(type));
        for (const int spare : {0, 5})
          ExpectSameAsReference(kernel, 2, type, n + spare, {0, 1}, {n});
        ExpectSameAsReference(kernel, 2, type, n, {0, 0}, {n});
      }
    }
  }
}

TEST(HostPrograms, Strides) {
  constexpr int64_t kCount = 75;
  for (const DType type : {kUint8, kInt16, kFloat32, kInt64}) {
    Builder b({64, 1, 1});
    const Value i = GlobalId(b, 64, kInt64);
    const auto index = [&](uint32_t offset) {
      return IndexAdd(b.Param(kInt64, offset), IndexMul(i, b.Param(kInt64, offset + 8)));
    };
    const Value inside = i < i.Like(kCount);
    const Value value = b.Load(type, b.AddBinding(), index(0), inside);
    b.Store(b.AddBinding(), index(16), value, inside);
    const ir::Kernel kernel = std::move(b).Finish();
    constexpr int64_t kSize = 3 * kCount;
    const auto first = [&](int64_t stride) {
      return kSize - 1 - std::max<int64_t>(0, stride * (kCount - 1));
    };
    for (const int64_t from : {1, 0, -1, 3, -2}) {
      for (const int64_t to : {1, -1, 2}) {
        ExpectSameAsReference(kernel, 2, type, kSize, {0, 1}, {first(from), from, first(to), to});
      }
    }
  }
}

TEST(HostPrograms, GatherAndScatterTouchOnlyLanesThatMeetTheCondition) {
  Builder b({32, 1, 1});
  const Value i = GlobalId(b, 32);
  const Value number = b.Load(kInt32, b.AddBinding(), i);
  const Value inside = number < i.Like(64);
  const Value gathered = b.Load(kInt32, b.AddBinding(), number, inside);
  const int out = b.AddBinding();
  b.Store(out, i.Like(63) - i, gathered);
  b.Store(out, number + i.Like(1000), gathered, number < i.Like(0));
  b.Store(out, i.Like(63) - i, i, (number & i.Like(3)) == i.Like(0));
  ExpectSameAsReference(std::move(b).Finish(), 2, kInt32, 64, {0, 1, 2}, {});
}

TEST(HostPrograms, StoreLeavesLoadedValuesAlone) {
  Builder b({32, 1, 1});
  const Value i = b.LocalId(kInt32);
  const Value x = b.Load(kInt32, b.AddBinding(), i);
  b.Store(b.AddBinding(), i, x + x.Like(10));
  b.Store(b.AddBinding(), i, x * x.Like(2));
  Array shared(kInt32, 32);
  Array doubled(kInt32, 32);
  for (size_t k = 0; k < 32; ++k) shared.Set(k, k);
  RunOnHost(std::move(b).Finish(), 1, {shared.data(), shared.data(), doubled.data()});
  for (size_t k = 0; k < 32; ++k) {
    EXPECT_EQ(shared.Get(k), k + 10);
    EXPECT_EQ(doubled.Get(k), k * 2);
  }
}

// Calls `body` with the index of each of the first n elements, a block at a time.
void ForEachElement(Builder& b, uint32_t lanes, Value n, const std::function<void(Value)>& body) {
  const Value counter = b.Variable(n.Like(0));
  b.While([&] { return b.Get(counter) < n; },
          [&] {
            const Value i = IndexAdd(b.Get(counter), b.LocalId(n.type()));
            b.If(i < n, [&] { body(i); });
            b.Set(counter, b.Get(counter) + n.Like(lanes));
          });
}

TEST(HostPrograms, Reductions) {
  constexpr size_t kSize = 1000;
  for (const DType type : {kInt16, kFloat32, kFloat64, kUint64}) {
    Array x(type, kSize);
    std::vector<int> numbers(kSize);
    for (size_t i = 0; i < kSize; ++i) {
      numbers[i] = 5 + static_cast<int>(i * 7 % 41);
      x.Set(i, BitsOf(type, numbers[i]));
    }
    for (const uint32_t lanes : {1, 16, 256, 4096}) {
      for (const auto& [op, start, wanted] :
           {std::tuple(Op::kAdd, 0, std::reduce(numbers.begin(), numbers.end())),
            std::tuple(Op::kMin, 99, 5), std::tuple(Op::kMax, 0, 45)}) {
        Builder b({lanes, 1, 1});
        const int in = b.AddBinding(/*streaming=*/true);
        const Value total = b.Variable(b.Number(type, start));
        ForEachElement(b, lanes, b.Number(kInt32, kSize), [&](Value i) {
          b.Set(total, Apply(op, b.Get(total), b.Load(type, in, i)));
        });
        const Value result = TeamReduce(b.Get(total), {op, lanes});
        const Value lane = b.LocalId(kInt32);
        b.If(lane < lane.Like(1), [&] { b.Store(b.AddBinding(), b.GroupId(kInt32), result); });
        const ir::Kernel kernel = std::move(b).Finish();
        ForEachTier([&] {
          const Array out(type, 3);
          RunOnHost(kernel, 3, {x.data(), out.data()});
          EXPECT_EQ(out.Elements(), std::vector(3, BitsOf(type, wanted))) << lanes << Name(type);
        });
      }
    }
  }
}

TEST(HostPrograms, PairsOfFloatOpsRoundAfterEach) {
  constexpr std::array kOps = {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv};
  for (const DType type : {kFloat32, kFloat64}) {
    for (size_t pair = 0; pair < 32; ++pair) {
      Builder b({64, 1, 1});
      const Value i = b.LocalId(kInt32);
      const Value x = b.Load(type, b.AddBinding(), i);
      const Value y = b.Load(type, b.AddBinding(), i);
      const Value first = Apply(kOps[pair % 4], x, x.Like(0.1));
      const Op second = kOps[pair / 4 % 4];
      b.Store(b.AddBinding(), i, pair < 16 ? Apply(second, first, y) : Apply(second, y, first));
      ExpectSameAsReference(std::move(b).Finish(), 1, type, 64, {0, 1, 2}, {});
    }
  }
}

TEST(HostPrograms, NumbersWorkgroupsWithTheFirstAxisFastest) {
  Builder b({1, 1, 1});
  const auto id = [&](int axis, int scale) {
    return b.GroupId(kInt32, axis) * b.Number(kInt32, scale);
  };
  b.Store(b.AddBinding(), id(0, 1) + id(1, 2) + id(2, 4), id(0, 1) + id(1, 10) + id(2, 100));
  const ir::Kernel kernel = std::move(b).Finish();
  ForEachTier([&] {
    std::vector<int32_t> out(12, -1);
    void* binding = out.data();
    const sw_host_dispatch dispatch = {sizeof dispatch, {2, 2, 3}, &binding};
    ASSERT_EQ(HostKernel(kernel).Run(dispatch, 7, 4), SW_OK);
    EXPECT_EQ(out, std::vector({-1, -1, -1, -1, -1, -1, -1, 111, 200, 201, 210, -1}));
  });
}

TEST(HostPrograms, LongKernel) {
  Builder b({16, 1, 1});
  const Value i = b.LocalId(kInt32);
  Value x = b.Load(kUint32, b.AddBinding(), i);
  for (int k = 0; k < 3000; ++k) x = (x * x.Like((2 * k) + 1)) ^ (x >> x.Like(7));
  b.Store(b.AddBinding(), i, x);
  ExpectSameAsReference(std::move(b).Finish(), 1, kUint32, 16, {0, 1}, {});
}

}  // namespace
}  // namespace sw::test
