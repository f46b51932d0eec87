// Kernels whose work-items take different paths, and share memory.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "tests/core/compiler/targets/host/harness.h"
#include "tests/core/compiler/targets/host/random_kernel.h"
#include "tests/core/compiler/targets/host/reference.h"

namespace sw::test {
namespace {

using ir::Builder;
using ir::Value;
using Kind = ir::Atomic::Kind;
using enum DType;

TEST(HostDivergence, RandomKernels) {
  constexpr std::array kTypes = {kFloat32, kInt32, kFloat64, kUint8, kInt64, kInt16, kUint32};
  constexpr std::array<uint32_t, 6> kLanes = {1, 7, 32, 50, 130, 300};
  // LLVM takes most of the time, so only the first kernels become machine code.
  const char* scale = std::getenv("STRIDEWISE_TEST_SCALE");
  const double compiled = 42 * (scale != nullptr ? std::strtod(scale, nullptr) : 1);
  for (uint32_t seed = 0; seed < 700 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const DType type = kTypes[seed % kTypes.size()];
    const uint32_t lanes = kLanes[seed % kLanes.size()];
    const uint32_t size = lanes + 1 + (seed % lanes);
    ExpectSameAsReference(RandomKernel(seed, type, lanes), 2, type, size,
                          {0, seed % 2 == 0 ? 0 : 1, 2, 3, 4}, {size}, seed < compiled);
  }
}

TEST(HostDivergence, LanesOutsideABranchTouchNoMemory) {
  for (const DType type : {kUint8, kInt16, kFloat32, kInt64}) {
    for (const int stride : {1, 2, 3, 4, 5}) {
      const int size = (58 * stride) + 1;  // the last lane inside ends a group, and the memory
      Builder b({100, 1, 1});
      const int x = b.AddBinding();
      const int out = b.AddBinding();
      const Value lane = b.LocalId(kInt32);
      const Value i = IndexMul(IndexAdd(lane, lane.Like(-21)), lane.Like(stride));
      const Value far = lane.Like(1 << 30);
      const Value inside = (i >= i.Like(0)) & (i < i.Like(size));
      b.If(inside, [&] {
        const Value wild = Select(inside, i, far);
        b.Store(out, i, b.Load(type, x, wild) + b.Load(type, x, i));
        b.Store(x, wild, b.Number(type, 5));
        b.If(~inside, [&] { b.Store(out, far, b.Load(type, x, far)); });
      });
      ExpectSameAsReference(std::move(b).Finish(), 1, type, size, {0, 1}, {});
    }
  }
}

// The host remembers such loads, in a table that the longer rows overflow.
TEST(HostDivergence, EachItemRereadsItsRow) {
  Builder b({20, 1, 1});
  const int x = b.AddBinding();
  const Value i = GlobalId(b, 20);
  const Value columns = b.Param(kInt32, 0);
  const Value hash = b.Variable(b.Number(kUint32, 0));
  const auto repeat = [&](Value count, const std::function<void(Value)>& body) {
    const Value counter = b.Variable(i.Like(0));
    b.While([&] { return b.Get(counter) < count; },
            [&] {
              body(b.Get(counter));
              b.Set(counter, b.Get(counter) + i.Like(1));
            });
  };
  repeat(i.Like(4), [&](Value round) {
    const Value wanted = i < Min(round, i.Like(2)) * i.Like(25);
    repeat(columns, [&](Value column) {
      const Value element = b.Load(kUint32, x, IndexAdd(IndexMul(i, columns), column), wanted);
      b.Set(hash, (b.Get(hash) * element.Like(31)) + element);
    });
  });
  b.Store(b.AddBinding(), i, b.Get(hash), i < i.Like(50));
  const ir::Kernel kernel = std::move(b).Finish();
  for (const int64_t length : {1, 7, 300}) {
    ExpectSameAsReference(kernel, 3, kUint32, 50 * length, {0, 1}, {length});
  }
}

TEST(HostDivergence, AtomicsOnLocalMemoryGoInTheOrderOfTheLanes) {
  for (const DType type : {kInt32, kUint32, kInt64, kUint64, kFloat32, kFloat64}) {
    for (const Kind kind :
         {Kind::kAdd, Kind::kMin, Kind::kMax, Kind::kExchange, Kind::kCompareExchange}) {
      Builder b({40, 1, 1});
      const int data = b.AddBinding();
      const int cells = b.AddLocalArray(type, 40);
      const Value i = b.LocalId(kInt32);
      const Value x = b.Load(type, data, i) - b.Number(type, 50);
      b.LocalStore(cells, i, x);
      b.Barrier();
      const Value expected = kind == Kind::kCompareExchange ? x : Value();
      b.Store(data, i, b.AtomicUpdate({kind, true, 0}, i % i.Like(3), x + x, expected));
      b.Barrier();
      b.Store(b.AddBinding(), i, b.LocalLoad(cells, i));
      ExpectSameAsReference(std::move(b).Finish(), 1, type, 40, {0, 1}, {});
    }
  }
}

TEST(HostDivergence, Histogram) {
  for (const DType type : {kInt32, kUint64}) {
    Builder b({70, 1, 1});
    const int x = b.AddBinding();
    const auto counts = static_cast<uint32_t>(b.AddBinding());
    const int bins = b.AddLocalArray(type, 70);
    const Value lane = b.LocalId(kInt32);
    b.LocalStore(bins, lane, b.Number(type, 0));
    b.Barrier();
    const Value value = b.Load(type, x, GlobalId(b, 70));
    const Value bin = Convert(value % value.Like(40), Bits(type) == 32 ? kInt32 : kInt64);
    b.AtomicUpdate({Kind::kAdd, true, 0}, bin, value.Like(3));
    b.AtomicUpdate({Kind::kAdd, true, 0}, lane.Like(50), value.Like(1));
    b.AtomicUpdate({Kind::kAdd, true, 0}, bin, value);
    b.Barrier();
    b.AtomicUpdate({Kind::kAdd, false, counts}, lane / lane.Like(3), b.LocalLoad(bins, lane));
    ExpectSameAsReference(std::move(b).Finish(), 2, type, 140, {0, 1}, {});
  }
}

TEST(HostDivergence, AtomicsOnBindingsHoldAcrossThreads) {
  constexpr uint32_t kLanes = 256;
  constexpr uint32_t kGroups = 2000;
  for (const DType type : {kInt32, kFloat64}) {
    Builder b({kLanes, 1, 1});
    b.AtomicUpdate({Kind::kAdd, false, static_cast<uint32_t>(b.AddBinding())},
                   b.LocalId(kInt32) & b.Number(kInt32, 1), b.Number(type, 1));
    const ir::Kernel kernel = std::move(b).Finish();
    Array totals(type, 2);
    for (size_t i = 0; i < 2; ++i) totals.Set(i, 0);
    const auto run = [&] { RunOnHost(kernel, kGroups, {totals.data()}); };
    std::thread other(run);
    run();
    other.join();
    EXPECT_EQ(totals.Elements(), std::vector(2, BitsOf(type, kLanes * kGroups)));
  }
}

TEST(HostDivergence, SmallTeamsInAWorkgroupOfThreeAxes) {
  Builder b({4, 3, 2});
  const auto id = [&](int axis, int scale) {
    return b.LocalId(kInt32, axis) * b.Number(kInt32, scale);
  };
  const Value i = id(0, 1) + id(1, 4) + id(2, 12);
  b.Store(b.AddBinding(), i, TeamReduce(i, {ir::Op::kAdd, 4}));
  std::vector<int32_t> sums(24);
  RunOnHost(std::move(b).Finish(), 1, {sums.data()});
  for (int k = 0; k < 24; ++k) EXPECT_EQ(sums[k], (k / 4 * 16) + 6);
}

}  // namespace
}  // namespace sw::test
