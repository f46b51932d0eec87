// The elementary functions, with their references, their bounds and the arguments that try them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/compiler/ir/ir.h"
#include "tests/core/compiler/math/accuracy.h"

namespace sw::math {

struct Function {
  ir::Op op;
  const char* name;
  long double (*reference)(long double, long double);
  double max_ulp;
  double max_unfused_ulp;
};

template <long double (*kUnary)(long double)>
long double OfFirst(long double a, long double /*b*/) {
  return kUnary(a);
}

inline constexpr auto kFunctions = std::to_array<Function>({
    {ir::Op::kExp, "exp", OfFirst<expl>, 1.5, 1.5},
    {ir::Op::kLog, "log", OfFirst<logl>, 2.5, 2.5},
    {ir::Op::kTanh, "tanh", OfFirst<tanhl>, 3, 4},
    {ir::Op::kExpm1, "expm1", OfFirst<expm1l>, 3, 3},
    {ir::Op::kLog1p, "log1p", OfFirst<log1pl>, 3, 3},
    {ir::Op::kLog2, "log2", OfFirst<log2l>, 3, 3},
    {ir::Op::kLog10, "log10", OfFirst<log10l>, 3, 3},
    {ir::Op::kSin, "sin", OfFirst<sinl>, 3, 3},
    {ir::Op::kCos, "cos", OfFirst<cosl>, 3, 3},
    {ir::Op::kTan, "tan", OfFirst<tanl>, 4, 4},
    {ir::Op::kAsin, "asin", OfFirst<asinl>, 3, 3},
    {ir::Op::kAcos, "acos", OfFirst<acosl>, 3, 3},
    {ir::Op::kAtan, "atan", OfFirst<atanl>, 3, 4},
    {ir::Op::kSinh, "sinh", OfFirst<sinhl>, 3, 3},
    {ir::Op::kCosh, "cosh", OfFirst<coshl>, 3, 3},
    {ir::Op::kAsinh, "asinh", OfFirst<asinhl>, 3, 3},
    {ir::Op::kAcosh, "acosh", OfFirst<acoshl>, 3, 3},
    {ir::Op::kAtanh, "atanh", OfFirst<atanhl>, 3, 3},
    {ir::Op::kErf, "erf", OfFirst<erfl>, 3, 3},
    {ir::Op::kAtan2, "atan2", atan2l, 3, 4},
    {ir::Op::kHypot, "hypot", hypotl, 2, 2},
    {ir::Op::kPow, "pow", powl, 2, 2},
});

inline const Function& FunctionOf(ir::Op op) {
  return *std::ranges::find(kFunctions, op, &Function::op);
}

inline bool IsBinary(ir::Op op) { return op < ir::Op::kNeg || op >= ir::Op::kAtan2; }

// Angles that are very near a multiple of pi / 2, the nearest of all floats among them.
template <typename T>
std::vector<T> HardAngles(int count) {
  std::vector<T> angles = {0x1.f9cbe2p7, 0x1.47d0fep34, 0x1.f37c8ap95, 0x1.46664p112};
  if constexpr (sizeof(T) == 8) angles = {0x1.6c6cbc45dc8dep5, 0x1.6ac5b262ca1ffp849};
  Random random;
  for (int i = 1; i <= count; ++i) {
    const long double multiple = std::round(std::exp2(random.Between(0, 40)));
    angles.push_back(static_cast<T>(multiple * std::numbers::pi_v<long double> / 2));
    angles.push_back(static_cast<T>(i * std::numbers::pi_v<long double> / 2));
  }
  return angles;
}

template <typename T>
Pairs<T> SamplesFor(ir::Op op, int count) {
  Pairs<T> pairs;
  Random random;
  if (IsBinary(op)) {
    pairs = BinarySamples<T>(count);
    const long double range = std::log(std::numeric_limits<T>::denorm_min());
    for (int i = 0; i < 3 * count; ++i) {
      if (op == ir::Op::kPow) {
        // Results all over the range from bases near 1 magnify the error of the logarithm most.
        const long double x = random.Between(0.5, 2);
        pairs.emplace_back(x, random.Between(range, -range) / std::log(x));
      } else {
        const T x = FromBits<T>(random.Bits());
        pairs.emplace_back(x * random.Between(-2, 2), x);
      }
    }
    return pairs;
  }
  for (const T x : UnarySamples<T>(count)) pairs.emplace_back(x, 0);
  if (op >= ir::Op::kSin && op <= ir::Op::kTan) {
    for (const T x : HardAngles<T>(count)) pairs.emplace_back(x, 0);
  }
  const T overflow = std::acosh(std::numeric_limits<T>::max());
  for (int steps = -20; steps <= 20; ++steps) pairs.emplace_back(Step(overflow, steps), 0);
  return pairs;
}

template <typename T>
struct ExactValue {
  ir::Op op;
  T a;
  T b;
  T expected;
};

// Results that a bound in ULP does not pin down, but that users count on.
template <typename T>
std::vector<ExactValue<T>> ExactValues() {
  using enum ir::Op;
  constexpr T kInf = std::numeric_limits<T>::infinity();
  constexpr T kPi = std::numbers::pi_v<T>;
  std::vector<ExactValue<T>> values = {
      {kExp, 0, 0, 1},           {kCos, 0, 0, 1},           {kCosh, 0, 0, 1},
      {kExpm1, -kInf, 0, -1},    {kTanh, 100, 0, 1},        {kTanh, -kInf, 0, -1},
      {kErf, kInf, 0, 1},        {kErf, -7, 0, -1},         {kSin, kPi / 2, 0, 1},
      {kCos, kPi, 0, -1},        {kAsin, 1, 0, kPi / 2},    {kAcos, -1, 0, kPi},
      {kAcos, 0, 0, kPi / 2},    {kAtan, kInf, 0, kPi / 2}, {kAtan, 1, 0, kPi / 4},
      {kAtan2, 0, -0.0, kPi},    {kAtan2, -1, 0, -kPi / 2}, {kAtan2, kInf, kInf, kPi / 4},
      {kHypot, 3, -4, 5},        {kHypot, -kPi, 0, kPi},    {kLog2, 8, 0, 3},
      {kLog2, 0x1p-100, 0, -100}};
  T power = 1;
  for (int n = 0; n <= (sizeof(T) == 4 ? 10 : 22); ++n, power *= 10) {
    values.push_back({kLog10, power, 0, static_cast<T>(n)});
    values.push_back({kPow, 10, static_cast<T>(n), power});
  }
  return values;
}

}  // namespace sw::math
