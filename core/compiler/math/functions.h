// The formula of each elementary function of the IR.
#pragma once

#include "core/compiler/math/symbolic.h"

namespace sw::math {

enum class Path : uint8_t { kShort, kWhole };

// No value means that the instruction stays as it is, and no mask that the value is always right.
using Expansion = symbolic::Attempt<ir::Value, ir::Value>;

template <typename R>
Expansion Tried(const symbolic::Attempt<R>& attempt) {
  return {attempt.value.value(), attempt.valid};
}

template <typename R>
Expansion Sure(R number) {
  return {number.value(), {}};
}

// For kPow, and kExp to kHypot.
template <typename R>
Expansion ExpandFunction(ir::Op op, R a, R b, Path path) {
  using enum symbolic::Base;
  using enum symbolic::Circular;
  using ir::Op;
  const bool is_short = path == Path::kShort;
  switch (op) {
    case Op::kExp: return is_short ? Tried(TryExp(a)) : Sure(Exp(a));
    case Op::kLog: return is_short ? Tried(TryLog(a)) : Sure(Log(a));
    case Op::kLog2: return is_short ? Tried(TryLog<kTwo>(a)) : Sure(Log<kTwo>(a));
    case Op::kLog10: return is_short ? Tried(TryLog<kTen>(a)) : Sure(Log<kTen>(a));
    case Op::kSin:
      return is_short ? Tried(TryCircularFunction<kSin>(a)) : Sure(CircularFunction<kSin>(a));
    case Op::kCos:
      return is_short ? Tried(TryCircularFunction<kCos>(a)) : Sure(CircularFunction<kCos>(a));
    case Op::kTan:
      return is_short ? Tried(TryCircularFunction<kTan>(a)) : Sure(CircularFunction<kTan>(a));
    case Op::kAtan2: return is_short ? Tried(TryAtan2(a, b)) : Sure(Atan2(a, b));
    case Op::kHypot: return is_short ? Tried(TryHypot(a, b)) : Sure(Hypot(a, b));
    case Op::kExpm1: return Sure(Expm1(a));
    case Op::kLog1p: return Sure(Log1p(a));
    case Op::kAsin: return Sure(Asin(a));
    case Op::kAcos: return Sure(Acos(a));
    case Op::kAtan: return Sure(Atan(a));
    case Op::kSinh: return Sure(Sinh(a));
    case Op::kCosh: return Sure(Cosh(a));
    case Op::kTanh: return Sure(Tanh(a));
    case Op::kAsinh: return Sure(Asinh(a));
    case Op::kAcosh: return Sure(Acosh(a));
    case Op::kAtanh: return Sure(Atanh(a));
    case Op::kErf: return Sure(Erf(a));
    case Op::kPow: return is_short ? Tried(TryPower(a, b)) : Sure(Power(a, b));
    default: return {};
  }
}

}  // namespace sw::math
