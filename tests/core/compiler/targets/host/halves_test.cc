// Conversions of float16 and bfloat16: every number, and both sides of every tie.

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "tests/core/compiler/targets/host/harness.h"

namespace sw::test {
namespace {

using ir::Op;
using enum DType;

struct Format {
  DType type;
  int fraction_bits;
  int bias;

  uint32_t Infinity() const { return ((2 * bias) + 1) << fraction_bits; }
  uint32_t QuietNan() const { return Infinity() | (1U << (fraction_bits - 1)); }
  // Infinity counts as the power of two that follows the largest number.
  double Magnitude(uint32_t bits) const {
    const auto field = static_cast<int>(bits >> fraction_bits);
    const uint32_t one = 1U << fraction_bits;
    return std::ldexp((bits % one) + (field == 0 ? 0 : one),
                      std::max(field, 1) - bias - fraction_bits);
  }
};

constexpr std::array kFormats = {Format{kFloat16, 10, 15}, Format{kBfloat16, 7, 127}};

struct Example {
  uint32_t input;
  uint32_t output;
};

uint32_t Bits32(double number) { return std::bit_cast<uint32_t>(static_cast<float>(number)); }

// Each example stands for its negative too.
void Check(Op op, DType half, const std::vector<Example>& examples) {
  constexpr uint32_t kLanes = 128;
  const DType from = op == Op::kDecodeHalf ? kUint16 : kFloat32;
  const DType to = op == Op::kDecodeHalf ? kFloat32 : kUint16;
  const auto size = static_cast<uint32_t>(2 * examples.size());
  Array in(from, size);
  Array out(to, size);
  for (size_t i = 0; i < size; ++i) in.Set(i, examples[i / 2].input | (i % 2 << (Bits(from) - 1)));

  ir::Builder b({kLanes, 1, 1});
  const ir::Value i = GlobalId(b, kLanes);
  b.If(i < i.Like(size), [&] {
    const ir::Value x = b.Load(from, b.AddBinding(), i);
    b.Store(b.AddBinding(), i, b.Emit(op, to, x, {}, {}, static_cast<uint64_t>(half)));
  });
  const ir::Kernel kernel = std::move(b).Finish();
  ForEachTier([&] {
    RunOnHost(kernel, (size / kLanes) + 1, {in.data(), out.data()});
    const std::vector<uint64_t> results = out.Elements();
    for (size_t k = 0; k < size; ++k) {
      ASSERT_EQ(results[k], examples[k / 2].output | (k % 2 << (Bits(to) - 1)))
          << Name(half) << " and " << std::hex << examples[k / 2].input;
    }
  });
}

TEST(HostHalves, DecodeEveryNumber) {
  for (const Format& format : kFormats) {
    std::vector<Example> examples = {{format.Infinity(), 0x7F80'0000},
                                     {format.QuietNan(), 0x7FC0'0000}};
    for (uint32_t bits = 0; bits < format.Infinity(); ++bits) {
      examples.push_back({bits, Bits32(format.Magnitude(bits))});
    }
    Check(Op::kDecodeHalf, format.type, examples);
  }
}

TEST(HostHalves, EncodeToTheNearestEven) {
  for (const Format& format : kFormats) {
    std::vector<Example> examples = {{1, 0},
                                     {0x7F7F'FFFF, format.Infinity()},
                                     {0x7F80'0000, format.Infinity()},
                                     {0x7F80'0001, format.QuietNan()},
                                     {0x7FFF'FFFF, format.QuietNan()}};
    for (uint32_t bits = 0; bits < format.Infinity(); ++bits) {
      const uint32_t tie = Bits32((format.Magnitude(bits) + format.Magnitude(bits + 1)) / 2);
      examples.insert(examples.end(), {{Bits32(format.Magnitude(bits)), bits},
                                       {tie - 1, bits},
                                       {tie, bits + (bits % 2)},
                                       {tie + 1, bits + 1}});
    }
    Check(Op::kEncodeHalf, format.type, examples);
  }
}

}  // namespace
}  // namespace sw::test
