// Hand-built kernels, compiled to SPIR-V and run, once for each flavour.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/compiler/ir/builder.h"
#include "core/compiler/ir/hints.h"
#include "core/compiler/ir/unroll.h"
#include "tests/core/compiler/targets/gpu/test_device.h"

namespace sw::test {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// One work-item for each element: binding 2 takes the function of bindings 0 and 1.
ir::Kernel Elementwise(DType type, size_t count, const std::function<Value(Value, Value)>& apply) {
  Builder b({static_cast<uint32_t>(count), 1, 1});
  const Value i = b.LocalId(DType::kInt32);
  const Value x = b.Load(type, b.AddBinding(), i);
  const Value y = b.Load(type, b.AddBinding(), i);
  b.Store(b.AddBinding(), i, apply(x, y));
  return std::move(b).Finish();
}

template <typename Result, typename T>
std::vector<Result> Map(DType type, std::vector<T> x, std::vector<T> y,
                        const std::function<Value(Value, Value)>& apply) {
  std::vector<Result> result(x.size());
  RunKernel(Elementwise(type, x.size(), apply), {x, y, result});
  return result;
}

// Tells -0 from 0, and takes all NaNs as equal.
std::vector<std::string> Spelled(const std::vector<float>& values) {
  std::vector<std::string> words;
  words.reserve(values.size());
  for (const float value : values)
    words.push_back(std::isnan(value) ? "nan" : std::to_string(value));
  return words;
}

void ForUnrolled(Value like, int count, const std::function<void(Value)>& body) {
  Builder& b = like.builder();
  const Value counter = b.Variable(like.Like(0));
  ir::HintedWhile(
      b, ir::kUnrolled, [&] { return b.Get(counter) < like.Like(count); },
      [&] {
        const Value k = b.Get(counter);
        b.Set(counter, k + like.Like(1));
        body(k);
      });
}

TEST(SpirvKernel, UnrolledLoopsKeepArraysInVariables) {
  // One array has only constant indexes, and the other is read at the second argument.
  const auto reversed_multiple = [](Value x, Value place) {
    Builder& b = x.builder();
    const int multiples = b.AddLocalArray(DType::kInt32, 6, /*is_private=*/true);
    const int reversed = b.AddLocalArray(DType::kInt32, 6, /*is_private=*/true);
    ForUnrolled(x, 2, [&](Value i) {
      ForUnrolled(x, 3, [&](Value j) {
        const Value k = (i * x.Like(3)) + j;
        b.LocalStore(multiples, k, x * k);
      });
    });
    ForUnrolled(x, 6,
                [&](Value k) { b.LocalStore(reversed, k, b.LocalLoad(multiples, x.Like(5) - k)); });
    return b.LocalLoad(reversed, place);
  };
  EXPECT_EQ((Map<int32_t, int32_t>(DType::kInt32, {1, 10, 100}, {0, 2, 4}, reversed_multiple)),
            (std::vector<int32_t>{5, 30, 100}));
  const ir::Kernel unrolled = ir::Unroll(Elementwise(DType::kInt32, 3, reversed_multiple));
  const auto count = [&](Op op) {
    return std::ranges::count(unrolled.instructions, op, &ir::Instruction::op);
  };
  EXPECT_EQ(count(Op::kLoop), 0);
  EXPECT_EQ(count(Op::kLocalLoad), 1);
}

TEST(SpirvKernel, LoopsAndBranchesDiverge) {
  const auto collatz_steps = [](Value start, Value) {
    Builder& b = start.builder();
    const Value one = start.Like(1);
    const Value n = b.Variable(start);
    const Value steps = b.Variable(start.Like(0));
    b.While([&] { return b.Get(n) != one; },
            [&] {
              const Value now = b.Get(n);
              b.If((now & one) == one, [&] { b.Set(n, (now * now.Like(3)) + one); },
                   [&] { b.Set(n, now >> one); });
              b.Set(steps, b.Get(steps) + one);
            });
    return b.Get(steps);
  };
  const std::vector<int32_t> starts = {1, 2, 3, 6, 7, 9, 27, 97};
  EXPECT_EQ(Map<int32_t>(DType::kInt32, starts, starts, collatz_steps),
            (std::vector<int32_t>{0, 1, 7, 8, 16, 19, 111, 118}));
}

TEST(SpirvKernel, FalseConditionsTouchNoMemory) {
  Builder b({4, 1, 1});
  const Value i =
      (b.GroupId(DType::kInt32) * b.Number(DType::kInt32, 4)) + b.LocalId(DType::kInt32);
  const Value is_loaded = i < b.Param(DType::kInt32, 0);
  const Value far_away = i.Like(std::numeric_limits<int32_t>::max());
  const Value x =
      b.Load(DType::kFloat64, b.AddBinding(), Select(is_loaded, i, far_away), is_loaded);
  b.Store(b.AddBinding(), i, x + b.Param(DType::kFloat64, 8), i < b.Param(DType::kInt32, 4));
  const ir::Kernel kernel = std::move(b).Finish();

  const struct {
    int32_t loaded = 3;
    int32_t stored = 6;
    double addend = 0.1;
  } constants;
  for (const bool int64 : {true, false}) {
    std::vector<double> in = {1, 2, 3};
    std::vector<double> out(8, -1);
    RunKernel(kernel, {in, out},
              {.workgroups = 2, .constants = &constants, .features = {.int64 = int64}});
    EXPECT_EQ(out, (std::vector<double>{1 + 0.1, 2 + 0.1, 3 + 0.1, 0.1, 0.1, 0.1, -1, -1}));
  }
}

// Adds one to three elements.
ir::Kernel Increment(DType type) {
  Builder b({3, 1, 1});
  const int data = b.AddBinding();
  const Value i = b.LocalId(DType::kInt32);
  b.Store(data, i, b.Load(type, data, i) + b.Number(type, 1));
  return std::move(b).Finish();
}

TEST(SpirvKernel, SubWordStoresLeaveTheirNeighbours) {
  for (const bool int64 : {true, false}) {
    std::vector<uint8_t> bytes = {9, 9, 9, 255, 1, 2, 9};
    RunKernel(Increment(DType::kUint8), {bytes}, {.offset = 3, .features = {.int64 = int64}});
    EXPECT_EQ(bytes, (std::vector<uint8_t>{9, 9, 9, 0, 2, 3, 9}));
  }
  std::vector<int16_t> halves = {9, -1, 32767, 255, 9};
  RunKernel(Increment(DType::kInt16), {halves}, {.offset = 2});
  EXPECT_EQ(halves, (std::vector<int16_t>{9, 0, -32768, 256, 9}));
}

TEST(SpirvKernel, TeamsOfEverySizeReduceRepeatedly) {
  constexpr int kWidth = 256;
  constexpr int kSizes = 9;
  Builder b({kWidth / 2, 2, 1});
  const int in = b.AddBinding();
  const int out = b.AddBinding();
  const Value i =
      b.LocalId(DType::kInt32) + (b.LocalId(DType::kInt32, 1) * b.Number(DType::kInt32, 128));
  const Value x = b.Load(DType::kInt32, in, i);
  for (int k = 0; k < kSizes; ++k) {
    const Value largest = TeamReduce(x, {Op::kMax, 1U << k});
    b.Store(out, i + i.Like(k * kWidth), TeamReduce(largest - x, {Op::kAdd, 1U << k}));
  }

  std::vector<int32_t> values(kWidth);
  for (int j = 0; j < kWidth; ++j) values[j] = (j * 7919 % 1009) - 500;
  std::vector<int32_t> expected;
  for (int size = 1; size <= kWidth; size *= 2) {
    for (auto team = values.begin(); team != values.end(); team += size) {
      const int32_t largest = *std::max_element(team, team + size);
      expected.insert(expected.end(), size, (largest * size) - std::reduce(team, team + size));
    }
  }
  std::vector<int32_t> results(kSizes * kWidth);
  RunKernel(std::move(b).Finish(), {values, results});
  EXPECT_EQ(results, expected);
}

TEST(SpirvKernel, MinAndMaxPropagateNans) {
  const std::vector<float> x = {kNan, 1, -kInfinity, 3};
  const std::vector<float> y = {1, kNan, 2, 2};
  EXPECT_EQ(Spelled(Map<float>(DType::kFloat32, x, y, ir::Min)),
            Spelled({kNan, kNan, -kInfinity, 2}));
  EXPECT_EQ(Spelled(Map<float>(DType::kFloat32, x, y, ir::Max)), Spelled({kNan, kNan, 2, 3}));
  const auto of_pairs = [](Value a, Value) { return TeamReduce(a, {Op::kMin, 2}); };
  EXPECT_EQ(Spelled(Map<float>(DType::kFloat32, y, y, of_pairs)), Spelled({kNan, kNan, 2, 2}));
}

TEST(SpirvKernel, FloatArithmeticIsNotSimplified) {
  const std::vector<float> x = {kInfinity, -1, 1};
  const std::vector<float> big(3, 1e30F);
  const auto run = [&](const std::function<Value(Value, Value)>& apply) {
    return Spelled(Map<float>(DType::kFloat32, x, big, apply));
  };
  EXPECT_EQ(run([](Value a, Value) { return a * a.Like(0); }), Spelled({kNan, -0.0F, 0}));
  EXPECT_EQ(run([](Value a, Value b) { return (a + b) - b; }), Spelled({kInfinity, 0, 0}));

  // Fused, this would leave the square's last bit, 2^-24.
  const std::vector<float> root = {1 + 0x1p-12F};
  const std::vector<float> rounded_square = {1 + 0x1p-11F};
  const auto residual = [](Value a, Value b) { return (a * a) - b; };
  EXPECT_EQ(Map<float>(DType::kFloat32, root, rounded_square, residual)[0], 0);

  const auto narrow_and_widen = [](Value a, Value) {
    return Convert(Convert(a, DType::kFloat32), DType::kFloat64);
  };
  const std::vector<double> tenth = {0.1};
  EXPECT_EQ(Map<double>(DType::kFloat64, tenth, tenth, narrow_and_widen)[0], double{0.1F});
}

TEST(SpirvKernel, SignedDivisionTruncatesAndNeverTraps) {
  // The last two pairs may give any value.
  const std::vector<int64_t> x = {7, -7, 7, -7, INT64_MIN, INT64_MIN, 1};
  const std::vector<int64_t> y = {2, 2, -2, -2, 3, -1, 0};
  const auto quotients = Map<int64_t>(DType::kInt64, x, y, [](Value a, Value b) { return a / b; });
  const auto remainders = Map<int64_t>(DType::kInt64, x, y, [](Value a, Value b) { return a % b; });
  for (size_t i = 0; i < x.size() - 2; ++i) {
    EXPECT_EQ(quotients[i], x[i] / y[i]);
    EXPECT_EQ(remainders[i], x[i] % y[i]);
  }
}

TEST(SpirvKernel, WideIntegersRoundToFloat32Once) {
  std::vector<uint64_t> values = {0, 1, UINT32_MAX, INT64_MAX, uint64_t{1} << 63, UINT64_MAX};
  for (int top = 24; top < 64; ++top) {
    // Around halfway between two floats.
    const uint64_t tie = (uint64_t{1} << top) + (uint64_t{1} << (top - 24));
    values.insert(values.end(), {tie - 1, tie, tie + 1, -(tie + 1), (uint64_t{1} << top) - 1});
  }
  const auto to_float = [](Value a, Value) { return Convert(a, DType::kFloat32); };
  const auto from_unsigned = Map<float>(DType::kUint64, values, values, to_float);
  const auto from_signed = Map<float>(DType::kInt64, values, values, to_float);
  for (size_t i = 0; i < values.size(); ++i) {
    EXPECT_EQ(from_unsigned[i], static_cast<float>(values[i])) << values[i];
    EXPECT_EQ(from_signed[i], static_cast<float>(static_cast<int64_t>(values[i]))) << values[i];
  }
}

}  // namespace
}  // namespace sw::test
