// Atomics, private arrays, barriers and divergent control flow, on each GPU target's driver.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/error.h"
#include "core/compiler/ir/builder.h"
#include "tests/core/compiler/targets/gpu/test_device.h"
#include "tests/core/compiler/targets/host/random_kernel.h"
#include "tests/core/compiler/targets/host/reference.h"

namespace sw::test {
namespace {

using ir::Builder;
using ir::Value;
using Kind = ir::Atomic::Kind;

constexpr uint32_t kLanes = 64;
constexpr uint32_t kGroups = 8;

TargetFeatures DeviceFeatures() {
  const auto atomics = [](const std::string& prefix) -> AtomicFeatures {
    const auto has = [&](const char* key) {
      int64_t value = 0;
      return Driver().device_query(Driver().self, 0, (prefix + key).c_str(), &value) != 0 &&
             value != 0;
    };
    return {has("int64_atomics"), has("float32_atomic_add"), has("float64_atomic_add")};
  };
  return {.global_atomics = atomics(""), .local_atomics = atomics("local_")};
}

template <typename T>
void ExpectSameAsReference(uint32_t seed, DType type) {
  SCOPED_TRACE(seed);
  const int64_t size = 100;
  const ir::Kernel kernel = RandomKernel(seed, type, 40);
  std::vector<std::vector<T>> found(kRandomKernelBindings, std::vector<T>(size));
  for (std::vector<T>& array : found) std::iota(array.begin(), array.end(), T{3});
  std::vector<std::vector<T>> wanted = found;
  std::vector<void*> bindings(wanted.size());
  std::ranges::transform(wanted, bindings.begin(), [](auto& array) { return array.data(); });
  RunReference(kernel, 3, bindings, {size});
  RunKernel(kernel, {found.begin(), found.end()},
            {.workgroups = 3, .constants = &size, .features = DeviceFeatures()});
  EXPECT_EQ(found, wanted);
}

TEST(WholeIr, RandomKernels) {
  for (uint32_t seed = 0; seed < 3; ++seed) {
    ExpectSameAsReference<int32_t>(seed, DType::kInt32);
    ExpectSameAsReference<uint64_t>(seed + 3, DType::kUint64);
  }
}

// Every work-item updates one cell for each kind, in a binding and in local memory. The cells of
// the first workgroup follow the global ones. Binding 1 takes what the global exchange gave back.
ir::Kernel Contention(DType type) {
  Builder b({kLanes, 1, 1});
  const int cells = b.AddBinding();
  const int local = b.AddLocalArray(type, 5);
  const Value lane = b.LocalId(DType::kInt32);
  const Value i = (b.GroupId(DType::kInt32) * lane.Like(kLanes)) + lane;
  const Value x = Convert(i - i.Like(7), type);
  b.If(lane < lane.Like(5), [&] { b.LocalStore(local, lane, x.Like(1)); });
  b.Barrier();
  for (const bool is_local : {false, true}) {
    const auto update = [&](Kind kind, Value value, Value expected = {}) {
      const auto array = static_cast<uint32_t>(is_local ? local : cells);
      return b.AtomicUpdate({kind, is_local, array}, i.Like(static_cast<int>(kind)), value,
                            expected);
    };
    for (const Kind kind : {Kind::kAdd, Kind::kMin, Kind::kMax}) update(kind, x);
    const Value old = update(Kind::kExchange, is_local ? x.Like(9) : x);
    if (!is_local) b.Store(b.AddBinding(), i, old);
    // Only the first of these finds the 1.
    b.If(update(Kind::kCompareExchange, x.Like(2), x.Like(1)) == x.Like(1),
         [&] { update(Kind::kAdd, x.Like(1000)); });
  }
  b.Barrier();
  b.If(i < i.Like(5), [&] { b.Store(cells, i + i.Like(5), b.LocalLoad(local, i)); });
  return std::move(b).Finish();
}

template <typename T>
void ExpectNoLostUpdate(DType type, const TargetFeatures& features) {
  SCOPED_TRACE(Name(type));
  std::vector<T> values(size_t{kLanes} * kGroups);
  std::iota(values.begin(), values.end(), static_cast<T>(-7));
  std::vector<T> cells(10, 1);
  std::vector<T> exchanged(values.size());
  RunKernel(Contention(type), {cells, exchanged}, {.workgroups = kGroups, .features = features});

  std::vector<T> wanted;
  for (const auto end : {values.end(), values.begin() + kLanes}) {
    const auto [lowest, highest] = std::minmax_element(values.begin(), end);
    wanted.insert(wanted.end(), {std::accumulate(values.begin(), end, T{1001}), *lowest, *highest,
                                 end == values.end() ? cells[3] : T{9}, T{2}});
  }
  EXPECT_EQ(cells, wanted);
  exchanged.push_back(cells[3]);
  values.push_back(1);
  EXPECT_TRUE(std::ranges::is_permutation(exchanged, values));
}

TEST(WholeIr, AtomicsLoseNoUpdate) {
  const TargetFeatures features = DeviceFeatures();
  ExpectNoLostUpdate<int32_t>(DType::kInt32, features);
  ExpectNoLostUpdate<uint32_t>(DType::kUint32, features);
  ExpectNoLostUpdate<int64_t>(DType::kInt64, features);
  ExpectNoLostUpdate<uint64_t>(DType::kUint64, features);
  ExpectNoLostUpdate<float>(DType::kFloat32, features);
  ExpectNoLostUpdate<double>(DType::kFloat64, features);
  if (features.global_atomics.float32_add) ExpectNoLostUpdate<float>(DType::kFloat32, {});
}

TEST(WholeIr, FloatAtomicsKeepNans) {
  Builder b({kLanes, 1, 1});
  const Value lane = b.LocalId(DType::kInt32);
  const Value x = b.Load(DType::kFloat32, b.AddBinding(), lane);
  const auto cells = static_cast<uint32_t>(b.AddBinding());
  for (const Kind kind : {Kind::kAdd, Kind::kMin, Kind::kMax}) {
    b.AtomicUpdate({kind, false, cells}, lane.Like(static_cast<int>(kind)), x);
  }
  std::vector<float> values(kLanes, 2);
  values[20] = std::numeric_limits<float>::quiet_NaN();
  std::vector<float> results(3, 1);
  RunKernel(std::move(b).Finish(), {values, results});
  for (const float result : results) EXPECT_TRUE(std::isnan(result));
}

TEST(WholeIr, RefusesWhatTheDeviceLacks) {
  const auto refusal = [](DType type, const TargetFeatures& features) -> std::string {
    try {
      kBackend.compile(Contention(type), features);
    } catch (const Error& error) {
      return error.code() == SW_UNSUPPORTED ? error.what() : "another code";
    }
    return "none";
  };
  EXPECT_EQ(refusal(DType::kFloat64, {.device_name = "gpu:1"}),
            "gpu:1 has no 64-bit atomics on global memory, which this call needs");
  EXPECT_EQ(refusal(DType::kInt64, {.global_atomics = {.int64 = true}}),
            "the device has no 64-bit atomics on local memory, which this call needs");
  EXPECT_EQ(refusal(DType::kInt32, {.max_local_memory_bytes = 19}),
            "the kernel needs 20 bytes of local memory, and the device has 19");
}

}  // namespace
}  // namespace sw::test
