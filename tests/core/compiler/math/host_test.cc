// The host's loops of the elementary functions, on each instruction set that this CPU has.

#include <cstddef>
#include <vector>

#include "core/compiler/targets/host/instruction_sets.h"
#include "core/compiler/targets/host/primitives.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/core/compiler/math/functions.h"

namespace sw::math {
namespace {

template <typename T>
std::vector<T> ApplyOn(int64_t target, ir::Op op, const Pairs<T>& pairs) {
  hwy::SetSupportedTargetsForTest(target);
  const host::Primitive loop =
      host::FindFunctionLoop(op, sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64);
  hwy::SetSupportedTargetsForTest(0);
  std::vector<T> a(hwy::RoundUpTo(pairs.size(), loop.granule), 1);
  std::vector<T> b = a;
  for (size_t i = 0; i < pairs.size(); ++i) std::tie(a[i], b[i]) = pairs[i];
  auto* first = reinterpret_cast<std::byte*>(a.data());
  loop.run({.out = first,
            .in = {first, reinterpret_cast<const std::byte*>(b.data())},
            .step = {sizeof(T), sizeof(T)},
            .count = a.size()});
  return a;
}

template <typename T>
class HostMath : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(HostMath, Floats);

TYPED_TEST(HostMath, IsAccurateOnEveryTarget) {
  for (const Function& function : kFunctions) {
    const auto pairs = SamplesFor<TypeParam>(function.op, 2000);
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      const auto actual = ApplyOn(target, function.op, pairs);
      Worst worst;
      for (size_t i = 0; i < pairs.size(); ++i) {
        const auto [a, b] = pairs[i];
        worst.Note(UlpError(actual[i], function.reference(a, b)), a, b);
      }
      EXPECT_LE(worst.error, function.max_ulp)
          << function.name << " on " << hwy::TargetName(target) << " at " << std::hexfloat
          << worst.a << ", " << worst.b;
    }
  }
}

TYPED_TEST(HostMath, GivesExactValues) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    for (const auto& [op, a, b, expected] : ExactValues<TypeParam>()) {
      EXPECT_EQ(ApplyOn<TypeParam>(target, op, {{a, b}})[0], expected)
          << FunctionOf(op).name << " of " << a << " on " << hwy::TargetName(target);
    }
  }
}

// One special lane sends its whole vector down the long path.
TYPED_TEST(HostMath, DoesNotDependOnNeighbours) {
  constexpr TypeParam kInf = std::numeric_limits<TypeParam>::infinity();
  Random random;
  Pairs<TypeParam> pairs(1024);
  for (auto& pair : pairs) pair = {random.Between(0, 1), random.Between(-2, 2)};
  Pairs<TypeParam> mixed = pairs;
  for (size_t i = 1; i < pairs.size(); i += 2) mixed[i] = {kInf, kInf};
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    for (const Function& function : kFunctions) {
      const auto alone = ApplyOn(target, function.op, pairs);
      const auto beside = ApplyOn(target, function.op, mixed);
      for (size_t i = 0; i < pairs.size(); i += 2) {
        ASSERT_EQ(ToBits(alone[i]), ToBits(beside[i])) << function.name;
      }
    }
  }
}

}  // namespace
}  // namespace sw::math
