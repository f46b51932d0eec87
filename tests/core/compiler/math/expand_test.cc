#include "core/compiler/math/expand.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "core/compiler/ir/builder.h"
#include "gtest/gtest.h"
#include "tests/core/compiler/math/accuracy.h"
#include "tests/core/compiler/math/evaluator.h"
#include "tests/core/compiler/math/functions.h"

namespace sw::math {
namespace {

using ir::Op;

constexpr Device kDevices[] = {
    {.name = "ideal", .approximate = false, .flushes = false, .fuses = true},
    {.name = "approximate", .approximate = true, .flushes = false, .fuses = true},
    {.name = "flushing", .approximate = true, .flushes = true, .fuses = true},
    {.name = "unfused", .approximate = true, .flushes = true, .fuses = false},
};

template <typename T>
constexpr DType kType = sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;

// One op on loaded operands, or with a constant second one.
ir::Kernel Expanded(Op op, DType type, std::optional<double> constant = {}) {
  ir::Builder builder({1, 1, 1});
  const ir::Value index = builder.Number(DType::kInt32, 0);
  const ir::Value a = builder.Load(type, builder.AddBinding(), index);
  ir::Value b = builder.Load(type, builder.AddBinding(), index);
  if (constant) b = a.Like(*constant);
  builder.Store(builder.AddBinding(), index, Apply(op, a, IsBinary(op) ? b : ir::Value()));
  return Expand(std::move(builder).Finish());
}

// Rounded to T for the ops that must round correctly, so that their error is to be zero.
template <typename T>
long double Reference(Op op, T a, T b) {
  switch (op) {
    case Op::kDiv: return a / b;
    case Op::kSqrt: return std::sqrt(a);
    case Op::kRem: return std::fmod(a, b);
    default: return FunctionOf(op).reference(a, b);
  }
}

struct Tolerance {
  double fused;
  double unfused;
};

template <typename T>
void ExpectWithin(Tolerance ulp, Op op, const Pairs<T>& inputs,
                  std::optional<double> constant = {}) {
  constexpr T kMin = std::numeric_limits<T>::min();
  std::vector<long double> expected;
  expected.reserve(inputs.size());
  for (const auto& [a, b] : inputs) expected.push_back(Reference(op, a, b));
  for (const Device& device : kDevices) {
    Evaluator evaluator(Expanded(op, kType<T>, constant), device);
    const double tolerance = device.fuses ? ulp.fused : ulp.unfused;
    Worst worst;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto [a, b] = inputs[i];
      const bool flushed = (op == Op::kPow && IsSubnormal(b)) || (op == Op::kErf && IsSubnormal(a));
      if (device.flushes && flushed) continue;
      const T actual = FromBits<T>(evaluator.Run(ToBits(a), ToBits(b)));
      double error = UlpError(actual, expected[i]);
      // A zero may stand for any subnormal.
      if (device.flushes && actual == 0) {
        const T largest = std::copysign(Step(kMin, -1), actual);
        const bool fits =
            std::abs(expected[i]) < kMin && std::signbit(actual) == std::signbit(expected[i]);
        error = fits ? 0 : UlpError(largest, expected[i]);
      }
      worst.Note(error, a, b);
    }
    EXPECT_LE(worst.error, tolerance)
        << "on the " << device.name << " device at " << std::hexfloat << worst.a << ", " << worst.b;
  }
}

template <typename T>
Pairs<T> SamplesWith(T second, int count) {
  Pairs<T> pairs;
  for (const T x : UnarySamples<T>(count)) pairs.emplace_back(x, second);
  return pairs;
}

// Quotients as close to halfway between two floats as any can be: with integer significands and an
// odd m, a 2^(digits + 1) = m b + distance. Half of the divisors are just below a power of two.
template <typename T>
Pairs<T> HardQuotients(int count) {
  constexpr int kDigits = std::numeric_limits<T>::digits;
  constexpr uint64_t kTop = uint64_t{1} << kDigits;
  Pairs<T> pairs;
  Random random;
  for (int i = 0; i < count; ++i) {
    const uint64_t b = kTop - 1 - 2 * (i % 2 == 0 ? i / 2 : random.Bits() % (kTop / 4));
    for (const uint64_t distance : {uint64_t{1}, b - 1}) {
      uint64_t a = distance;
      for (int halvings = 1; halvings <= kDigits + 1; ++halvings) {
        a = (a % 2 == 0 ? a : a + b) / 2;
        if (halvings < kDigits) continue;
        pairs.emplace_back(a, b);
        if (a + b < kTop) pairs.emplace_back(a + b, b);
      }
    }
  }
  return pairs;
}

template <typename T>
class ExpandFloat : public testing::Test {};
using Floats = testing::Types<float, double>;
TYPED_TEST_SUITE(ExpandFloat, Floats);

constexpr int kCount = 1000;

TYPED_TEST(ExpandFloat, Functions) {
  for (const Function& function : kFunctions) {
    SCOPED_TRACE(function.name);
    ExpectWithin({function.max_ulp, function.max_unfused_ulp}, function.op,
                 SamplesFor<TypeParam>(function.op, kCount / 5));
  }
}

TYPED_TEST(ExpandFloat, ExactValues) {
  for (const auto& [op, a, b, expected] : ExactValues<TypeParam>()) {
    for (const Device& device : kDevices) {
      Evaluator evaluator(Expanded(op, kType<TypeParam>), device);
      EXPECT_EQ(evaluator.Run(ToBits(a), ToBits(b)), ToBits(expected))
          << FunctionOf(op).name << " of " << a << " on the " << device.name << " device";
    }
  }
}

TYPED_TEST(ExpandFloat, FunctionsSeeSubnormalsThatTheDeviceFlushes) {
  for (const Function& function : kFunctions) {
    if (function.op == Op::kErf || function.op == Op::kPow) continue;
    Evaluator evaluator(Expanded(function.op, kType<TypeParam>), kDevices[3]);
    const TypeParam b = function.op == Op::kHypot ? 0 : std::numeric_limits<TypeParam>::min() / 8;
    for (const int64_t steps : {1, 3, 1000, 1 << 22}) {
      for (const TypeParam a : {Step(TypeParam{0}, steps), -Step(TypeParam{0}, steps)}) {
        const auto actual = FromBits<TypeParam>(evaluator.Run(ToBits(a), ToBits(b)));
        EXPECT_LE(UlpError(actual, function.reference(a, b)), function.max_unfused_ulp)
            << function.name << " of " << a;
      }
    }
  }
}

TYPED_TEST(ExpandFloat, Divide) {
  ExpectWithin({0, 1}, Op::kDiv, BinarySamples<TypeParam>(kCount));
  ExpectWithin({0, 1}, Op::kDiv, HardQuotients<TypeParam>(kCount));
}

TYPED_TEST(ExpandFloat, DivideByConstant) {
  using Limits = std::numeric_limits<TypeParam>;
  for (const TypeParam b : std::vector<TypeParam>{
           3, -4, 0, TypeParam{1} / 10, Step<TypeParam>(2, -1), Limits::max(), 2 / Limits::min()}) {
    ExpectWithin({0, 1}, Op::kDiv, SamplesWith(b, kCount / 20), b);
  }
}

TYPED_TEST(ExpandFloat, SquareRoot) {
  ExpectWithin({0, 1}, Op::kSqrt, SamplesWith<TypeParam>(0, kCount));
}

TYPED_TEST(ExpandFloat, Remainder) {
  ExpectWithin({0, 0}, Op::kRem, BinarySamples<TypeParam>(kCount / 4));
}

TYPED_TEST(ExpandFloat, Square) {
  ExpectWithin({0.5, 0.5}, Op::kPow, SamplesWith<TypeParam>(2, kCount / 10), 2);
}

TYPED_TEST(ExpandFloat, WholePowersAreExact) {
  Pairs<TypeParam> pairs;
  for (int x = -60; x <= 60; ++x) {
    for (int y = 0; y <= 4; ++y) pairs.emplace_back(x, y);
  }
  for (int y = -100; y <= 100; ++y) pairs.emplace_back(2, y);
  ExpectWithin({0, 0}, Op::kPow, pairs);
}

// Short paths share branches. Whichever of them fails, everything after it must be made good:
// across a load, a comparison, a loop and more attempts than one branch takes.
TYPED_TEST(ExpandFloat, ChainsRecoverFromRareOperands) {
  using T = TypeParam;
  ir::Builder builder({1, 1, 1});
  const ir::Value zero = builder.Number(DType::kInt32, 0);
  const ir::Value a = builder.Load(kType<T>, builder.AddBinding(), zero);
  const ir::Value root = Sqrt(Abs(a));
  const ir::Value b = builder.Load(kType<T>, builder.AddBinding(), zero);
  const ir::Value larger = root > b;
  ir::Value chain = root;
  for (int i = 0; i < 6; ++i) chain = Sqrt(Abs(chain / b));
  const ir::Value x = builder.Variable(Select(larger, chain, -chain));
  const ir::Value before_loop = a / b;
  const ir::Value round = builder.Variable(zero);
  const auto body = [&] {
    builder.Set(x, before_loop / builder.Get(x));
    builder.Set(round, builder.Get(round) + zero.Like(1));
  };
  builder.While([&] { return builder.Get(round) < zero.Like(3); }, body);
  builder.Store(builder.AddBinding(), zero, builder.Get(x) * root);
  Evaluator evaluator(Expand(std::move(builder).Finish()), kDevices[1]);

  for (const auto& [p, q] : BinarySamples<T>(kCount / 10)) {
    const T p_root = std::sqrt(std::abs(p));
    T expected = p_root;
    for (int i = 0; i < 6; ++i) expected = std::sqrt(std::abs(expected / q));
    expected = p_root > q ? expected : -expected;
    for (int i = 0; i < 3; ++i) expected = p / q / expected;
    ASSERT_EQ(UlpError(FromBits<T>(evaluator.Run(ToBits(p), ToBits(q))), expected * p_root), 0)
        << std::hexfloat << p << ", " << q;
  }
}

// A failed attempt takes its neighbours down the long path, which must not change their results.
TYPED_TEST(ExpandFloat, BothPathsAgree) {
  for (const Function& function : kFunctions) {
    std::vector<Evaluator> paths;
    for (const double radicand : {1, 0}) {
      ir::Builder builder({1, 1, 1});
      const ir::Value zero = builder.Number(DType::kInt32, 0);
      const ir::Value a = builder.Load(kType<TypeParam>, builder.AddBinding(), zero);
      const ir::Value b = builder.Load(kType<TypeParam>, builder.AddBinding(), zero);
      const ir::Value result = Apply(function.op, a, IsBinary(function.op) ? b : ir::Value());
      builder.Store(builder.AddBinding(), zero,
                    Select(Sqrt(a.Like(radicand)) < a.Like(2), result, b));
      paths.emplace_back(Expand(std::move(builder).Finish()), kDevices[0]);
    }
    for (const auto& [a, b] : SamplesFor<TypeParam>(function.op, kCount / 20)) {
      ASSERT_EQ(paths[0].Run(ToBits(a), ToBits(b)), paths[1].Run(ToBits(a), ToBits(b)))
          << function.name << " of " << std::hexfloat << a << ", " << b;
    }
  }
}

TEST(Expand, Float32UsesNoWideType) {
  std::vector<Op> ops = {Op::kDiv, Op::kRem, Op::kSqrt};
  std::ranges::transform(kFunctions, std::back_inserter(ops), &Function::op);
  for (const Op op : ops) {
    for (const ir::Instruction& instruction : Expanded(op, DType::kFloat32).instructions) {
      EXPECT_LE(Bits(instruction.type), 32);
    }
  }
}

TEST(Expand, IntegerPowersWrap) {
  for (const DType type : {DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint32,
                           DType::kInt64, DType::kUint64}) {
    const uint64_t mask = MaxOf(UnsignedOfBits(Bits(type)));
    Evaluator power(Expanded(Op::kPow, type), kDevices[0]);
    Evaluator square(Expanded(Op::kPow, type, 2), kDevices[0]);
    for (int64_t base = -7; base <= 7; ++base) {
      uint64_t expected = 1;
      for (uint64_t exponent = 0; exponent < 128; ++exponent, expected *= base) {
        ASSERT_EQ(power.Run(base, exponent), expected & mask) << base << " ** " << exponent;
      }
      EXPECT_EQ(square.Run(base, 0), static_cast<uint64_t>(base * base));
    }
    EXPECT_EQ(power.Run(mask, MaxOf(type)), mask);
  }
}

TEST(Expand, NegativeIntegerPowersVanish) {
  Evaluator evaluator(Expanded(Op::kPow, DType::kInt64), kDevices[0]);
  const auto power = [&](int64_t a, int64_t b) {
    return static_cast<int64_t>(evaluator.Run(a, b));
  };
  for (const int64_t exponent : {int64_t{-1}, int64_t{-2}, int64_t{-7}, MinOf(DType::kInt64)}) {
    for (const int64_t base : {-3, -2, 0, 2}) EXPECT_EQ(power(base, exponent), 0);
    EXPECT_EQ(power(1, exponent), 1);
    EXPECT_EQ(power(-1, exponent), exponent % 2 == 0 ? 1 : -1);
  }
}

}  // namespace
}  // namespace sw::math
