#include <cmath>
#include <vector>

#include "gtest/gtest.h"
#include "tests/math/accuracy.h"

// The variants of AVX-512 would compile to the same instructions. SVE vectors have no fixed size.
#define HWY_DISABLED_TARGETS \
  (HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/math/highway_test.cc"
#include "hwy/foreach_target.h"
// Per-target headers come after foreach_target.h.
#include "core/compiler/math/highway-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sw::math::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
void Apply(const T* x, size_t count, T* exp, T* log, T* tanh) {
  const hn::ScalableTag<T> d;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto v = hn::LoadU(d, x + i);
    hn::StoreU(Exp(d, v), d, exp + i);
    hn::StoreU(Log(d, v), d, log + i);
    hn::StoreU(Tanh(d, v), d, tanh + i);
  }
}

}  // namespace sw::math::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sw::math {
namespace {

template <typename T>
struct Results {
  std::vector<T> exp, log, tanh;
};

// Pads x to whole vectors.
template <typename T>
Results<T> ApplyOn(int64_t target, std::vector<T> x) {
  x.resize(hwy::RoundUpTo(x.size(), 64), 1);
  Results<T> results{x, x, x};
  hwy::SetSupportedTargetsForTest(target);
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(Apply<T>)
  (x.data(), x.size(), results.exp.data(), results.log.data(), results.tanh.data());
  hwy::SetSupportedTargetsForTest(0);
  return results;
}

template <typename T>
void ExpectWithin(double max_ulp, const std::vector<T>& x, const std::vector<T>& actual,
                  long double (*reference)(long double)) {
  Worst worst;
  for (size_t i = 0; i < x.size(); ++i) worst.Note(UlpError(actual[i], reference(x[i])), x[i]);
  EXPECT_LE(worst.error, max_ulp) << "at " << std::hexfloat << worst.a;
}

template <typename T>
class HighwayMath : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(HighwayMath, Floats);

TYPED_TEST(HighwayMath, IsAccurateOnEveryTarget) {
  const auto x = UnarySamples<TypeParam>(5000);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    const auto results = ApplyOn(target, x);
    ExpectWithin(1.5, x, results.exp, expl);
    ExpectWithin(2, x, results.log, logl);
    ExpectWithin(3, x, results.tanh, tanhl);
  }
}

TYPED_TEST(HighwayMath, GivesExactValues) {
  constexpr TypeParam kInf = std::numeric_limits<TypeParam>::infinity();
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    const auto [exp, log, tanh] = ApplyOn<TypeParam>(target, {0.0, -0.0, 100, -100, kInf, -kInf});
    EXPECT_EQ(std::vector(exp.begin(), exp.begin() + 2), (std::vector<TypeParam>{1, 1}));
    EXPECT_EQ(std::vector(tanh.begin() + 2, tanh.begin() + 6),
              (std::vector<TypeParam>{1, -1, 1, -1}));
  }
}

// One special lane sends its whole vector down the long path.
TYPED_TEST(HighwayMath, LogDoesNotDependOnNeighbours) {
  Random random;
  std::vector<TypeParam> x(1024);
  for (TypeParam& value : x) value = static_cast<TypeParam>(random.Between(0.1, 10));
  std::vector<TypeParam> mixed = x;
  for (size_t i = 1; i < x.size(); i += 2) mixed[i] = 0;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const auto alone = ApplyOn(target, x).log;
    const auto beside_zeros = ApplyOn(target, mixed).log;
    for (size_t i = 0; i < x.size(); i += 2) ASSERT_EQ(alone[i], beside_zeros[i]);
  }
}

}  // namespace
}  // namespace sw::math
#endif
