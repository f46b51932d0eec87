// Every op on every type, for values that vary between lanes and for values that do not.

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "tests/core/compiler/targets/host/harness.h"
#include "tests/core/compiler/targets/host/reference.h"

namespace sw::test {
namespace {

using ir::Op;
using ir::Value;
using enum DType;

constexpr std::array kNumbers = {kInt8,   kInt16,  kInt32,  kInt64,   kUint8,
                                 kUint16, kUint32, kUint64, kFloat32, kFloat64};

std::vector<uint64_t> Samples(DType type) {
  std::vector<uint64_t> samples;
  if (type == kBool) return {0, 1};
  for (const int number : {0, 1, -1, 2, -2, 3, 7, -7, 31, 100}) {
    samples.push_back(BitsOf(type, number));
  }
  if (IsInteger(type)) {
    // The last two round wrongly to float32 by way of float64.
    for (const uint64_t bits : {MaxOf(type), static_cast<uint64_t>(MinOf(type)), MaxOf(type) / 3,
                                (uint64_t{1} << 62) + (uint64_t{1} << 38) + 1,
                                (uint64_t{1} << 63) + (uint64_t{1} << 39) + 1}) {
      samples.push_back(bits & MaxOf(UnsignedOfBits(Bits(type))));
    }
    return samples;
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  for (const double number : {-0.0, 0.1, -0.5, 2.5, 200.7, -40000.5, 4e9, -3e17, 1.5e19, kInfinity,
                              -kInfinity, 0.0 * NAN}) {
    samples.push_back(BitsOf(type, number));
  }
  samples.push_back(5);  // subnormal
  return samples;
}

struct Case {
  Op op;
  DType result;
  std::vector<DType> operands;

  // Runs through all pairs of the first two operands' samples.
  std::vector<std::array<uint64_t, 3>> Inputs() const {
    const std::vector<uint64_t> first = Samples(operands[0]);
    const std::vector<uint64_t> rest = Samples(operands.back());
    std::vector<std::array<uint64_t, 3>> inputs;
    for (const uint64_t a : first) {
      for (const uint64_t b : rest) inputs.push_back({a, b, rest[inputs.size() * 7 % rest.size()]});
    }
    return inputs;
  }
};

DType Stored(DType type) { return type == kBool ? kUint8 : type; }

// With one element for each workgroup, every value is uniform.
std::vector<uint64_t> Compute(const Case& test, bool uniform) {
  constexpr uint32_t kLanes = 128;
  const std::vector<std::array<uint64_t, 3>> inputs = test.Inputs();
  const auto size = static_cast<uint32_t>(inputs.size());
  ir::Builder b({kLanes, 1, 1});
  const Value i = uniform ? b.GroupId(kInt32) : GlobalId(b, kLanes);
  std::vector<std::unique_ptr<Array>> arrays;
  std::vector<void*> bindings;
  const auto bind = [&](DType type) {
    bindings.push_back(arrays.emplace_back(std::make_unique<Array>(type, size))->data());
    return b.AddBinding();
  };
  b.If(i < i.Like(size), [&] {
    std::array<Value, 3> in;
    for (size_t k = 0; k < test.operands.size(); ++k) {
      in[k] = b.Load(Stored(test.operands[k]), bind(test.operands[k]), i);
      if (test.operands[k] == kBool) in[k] = in[k] != in[k].Like(0);
      for (size_t j = 0; j < size; ++j) arrays[k]->Set(j, inputs[j][k]);
    }
    const Value out = b.Emit(test.op, test.result, in[0], in[1], in[2]);
    b.Store(bind(test.result), i, Convert(out, Stored(test.result)));
  });
  RunOnHost(std::move(b).Finish(), uniform ? size : (size / kLanes) + 1, bindings);
  return arrays.back()->Elements();
}

bool Agree(const Case& test, const std::array<uint64_t, 3>& in, uint64_t got, uint64_t wanted) {
  const DType type = test.result;
  if (got == wanted) return true;
  if (!IsFloat(type)) return false;
  if (std::isnan(NumberOf(type, wanted))) return std::isnan(NumberOf(type, got));
  if (test.op == Op::kFma) {  // the baseline instruction set rounds twice
    const uint64_t product = Evaluate(Op::kMul, type, type, in).value_or(0);
    const uint64_t sum = Evaluate(Op::kAdd, type, type, {product, in[2]}).value_or(0);
    return Agree({Op::kAdd, type}, in, got, sum);
  }
  constexpr uint64_t kUlps = 4;
  const bool is_function = test.op == Op::kPow || (test.op >= Op::kExp && test.op <= Op::kTanh);
  return is_function && got - wanted + kUlps <= 2 * kUlps;
}

void Check(const Case& test) {
  SCOPED_TRACE(testing::Message() << "op " << static_cast<int>(test.op) << " from "
                                  << Name(test.operands.back()) << " to " << Name(test.result));
  const std::vector<std::array<uint64_t, 3>> inputs = test.Inputs();
  ForEachTier([&] {
    const std::vector<uint64_t> varying = Compute(test, false);
    const std::vector<uint64_t> uniform = Compute(test, true);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto wanted = Evaluate(test.op, test.operands.back(), test.result, inputs[i]);
      if (!wanted) continue;
      ASSERT_TRUE(Agree(test, inputs[i], varying[i], *wanted))
          << std::hex << inputs[i][0] << ", " << inputs[i][1] << " gave " << varying[i] << ", not "
          << *wanted;
      ASSERT_EQ(uniform[i], varying[i]) << std::hex << inputs[i][0] << ", " << inputs[i][1];
    }
  });
}

TEST(HostOps, Arithmetic) {
  for (const DType type : kNumbers) {
    for (const Op op :
         {Op::kAdd, Op::kSub, Op::kMul, Op::kDiv, Op::kRem, Op::kPow, Op::kMin, Op::kMax}) {
      Check({op, type, {type, type}});
    }
    for (const Op op : {Op::kNeg, Op::kAbs}) Check({op, type, {type}});
  }
}

TEST(HostOps, FloatFunctions) {
  for (const DType type : {kFloat32, kFloat64}) {
    Check({Op::kFma, type, {type, type, type}});
    for (const Op op : {Op::kFloor, Op::kSqrt, Op::kExp, Op::kLog, Op::kTanh}) {
      Check({op, type, {type}});
    }
  }
}

TEST(HostOps, Bits) {
  for (const DType type :
       {kBool, kInt8, kInt16, kInt32, kInt64, kUint8, kUint16, kUint32, kUint64}) {
    for (const Op op : {Op::kAnd, Op::kOr, Op::kXor}) Check({op, type, {type, type}});
    Check({Op::kNot, type, {type}});
    if (type == kBool) continue;
    for (const Op op : {Op::kShiftLeft, Op::kShiftRight}) Check({op, type, {type, type}});
  }
}

TEST(HostOps, ComparisonsAndSelection) {
  Check({Op::kSelect, kBool, {kBool, kBool, kBool}});
  for (const DType type : kNumbers) {
    for (const Op op : {Op::kEqual, Op::kNotEqual, Op::kLess, Op::kLessEqual}) {
      Check({op, kBool, {type, type}});
    }
    Check({Op::kSelect, type, {kBool, type, type}});
  }
}

TEST(HostOps, Conversions) {
  for (const DType to : kNumbers) {
    Check({Op::kConvert, to, {kBool}});
    for (const DType from : kNumbers) {
      Check({Op::kConvert, to, {from}});
      if (Bits(from) == Bits(to)) Check({Op::kBitcast, to, {from}});
    }
  }
}

}  // namespace
}  // namespace sw::test
