#include "core/ops/elementwise_functions.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/math/complex.h"
#include "core/compiler/math/exact.h"

namespace sw::elementwise {
namespace {

namespace complex = math::complex;
namespace exact = math::exact;
using ir::Value;

Value IsNegative(Value x) { return x < x.Like(0); }
Value Truth(Value like, bool truth) { return like.builder().Constant(DType::kBool, truth ? 1 : 0); }

struct Division {
  Value quotient;
  Value remainder;
};

Division DivideIntegers(Value a, Value b) {
  const Value zero = a.Like(0);
  const Value by_zero = b == zero;
  if (IsUnsigned(a.type())) {
    const Value divisor = Select(by_zero, b.Like(1), b);
    return {Select(by_zero, zero, a / divisor), a % divisor};
  }
  const Value by_minus_one = b == b.Like(-1);
  const Value divisor = Select(by_zero | by_minus_one, b.Like(1), b);
  const Value truncated = a / divisor;
  const Value rest = a - (truncated * divisor);
  const Value rounds_down = (rest != zero) & IsNegative(rest ^ b);
  const Value quotient = truncated - Convert(rounds_down, a.type());
  return {Select(by_zero, zero, Select(by_minus_one, -a, quotient)),
          Select(rounds_down, rest + b, rest)};
}

// As Python's divmod, the quotient is worked out from the exact remainder. With an infinity the
// standard wants the true quotient instead.
Division DivideFloats(Value a, Value b) {
  const Value zero = a.Like(0);
  const Value rest = a % b;
  const Value rounds_down = (rest != zero) & (IsNegative(b) ^ IsNegative(rest));
  const Value near_whole = ((a - rest) / b) - Convert(rounds_down, a.type());
  const Value below = Floor(near_whole);
  const Value whole = below + Convert(near_whole - below > a.Like(0.5), a.type());
  const Value ratio = a / b;
  return {Select((b == zero) | exact::IsInf(a) | exact::IsInf(b), ratio,
                 Select(near_whole == zero, exact::CopySign(zero, ratio), whole)),
          Select(rest == zero, exact::CopySign(zero, b), Select(rounds_down, rest + b, rest))};
}

Division Divide(Value a, Value b) {
  return IsFloat(a.type()) ? DivideFloats(a, b) : DivideIntegers(a, b);
}

// On the bits of floats that are not NaN, so that no device flushes a subnormal.
Value NextBits(Value from, Value towards) {
  const Value one = from.Like(1);
  const Value mask = from.builder().Constant(from.type(), MaxOf(from.type()) >> 1);
  const Value size = from & mask;
  const Value target = towards & mask;
  const Value is_outwards = ((from ^ towards) <= mask) & (size < target);
  const Value from_zero = (towards ^ target) | Min(target, one);
  const Value next = Select(is_outwards, from + one, from - one);
  return Select(size == from.Like(0), from_zero, Select(from == towards, from, next));
}

template <DType kHalf>
Value NextHalf(Value from, Value towards) {
  const Value next = Widen(NextBits(Cast(from, kHalf), Cast(towards, kHalf)), kHalf);
  return Select(IsNan(from) | IsNan(towards), from + towards, next);
}

Value Square(Value x) { return x * x; }
Value Cube(Value x) { return x * x * x; }

// Unlike a real square root, it is +0 for -0 and infinite for minus infinity.
Value HalfPower(Value x) {
  return IsComplex(x.type()) ? complex::Sqrt(x) : Abs(Select(exact::IsInf(x), x, Sqrt(x)));
}

struct EasyPower {
  double exponent;
  Value (*function)(Value);
};
constexpr auto kEasyPowers =
    std::to_array<EasyPower>({{2, Square}, {0.5, HalfPower}, {-1, Reciprocal}});

std::optional<double> ConstantIn(Value x) {
  const ir::Instruction& instruction = x.builder().instruction(x);
  if (instruction.op != ir::Op::kConstant) return {};
  if (x.type() == DType::kFloat64) return std::bit_cast<double>(instruction.imm);
  return std::bit_cast<float>(static_cast<uint32_t>(instruction.imm));
}

// All work-items have one real exponent, so they branch together. It is a constant in a fused
// function and a parameter in an eager call, and both must give the same bits.
Value UniformPower(Value x, Value exponent, std::span<const EasyPower> easy) {
  if (easy.empty()) return IsComplex(x.type()) ? complex::Pow(x, exponent) : Pow(x, exponent);
  const auto first = [&] { return easy[0].function(x); };
  const auto others = [&] { return UniformPower(x, exponent, easy.subspan(1)); };
  if (const std::optional<double> known = ConstantIn(exponent.real())) {
    return *known == easy[0].exponent ? first() : others();
  }
  ir::Builder& builder = x.builder();
  const Value result = builder.Variable(x);
  builder.If(
      exponent == x.Like(easy[0].exponent), [&] { builder.Set(result, first()); },
      [&] { builder.Set(result, others()); });
  return builder.Get(result);
}

std::optional<Variant> WholePowerVariant(DType type, int64_t exponent) {
  if (exponent < 0 && IsInteger(type)) {
    Fail(SW_INVALID_ARGUMENT, "an integer cannot be raised to the negative power ", exponent);
  }
  switch (exponent) {
    case -1: return Variant{Of<Reciprocal>, 6};
    case 2: return Variant{Of<Square>, 1};
    case 3: return Variant{Of<Cube>, 2};
    default: return {};
  }
}

}  // namespace

Value IsInf(Value x) {
  if (IsComplex(x.type())) return exact::IsInf(x.real()) | exact::IsInf(x.imaginary());
  return IsFloat(x.type()) ? exact::IsInf(x) : Truth(x, false);
}

Value IsFinite(Value x) {
  if (IsComplex(x.type())) return exact::IsFinite(x.real()) & exact::IsFinite(x.imaginary());
  return IsFloat(x.type()) ? exact::IsFinite(x) : Truth(x, true);
}

Value CompareValues(ir::Op op, Value a, Value b) {
  if (IsBool(a)) return Compare(op, Convert(a, DType::kUint8), Convert(b, DType::kUint8));
  if (a.type() == b.type()) return Compare(op, a, b);
  const Value as_unsigned = Compare(op, Convert(a, DType::kUint64), Convert(b, DType::kUint64));
  const bool first_is_signed = IsSigned(a.type());
  const Value is_negative = IsNegative(first_is_signed ? a : b);
  const bool holds_if_negative =
      op == ir::Op::kNotEqual || (op != ir::Op::kEqual && first_is_signed);
  return holds_if_negative ? is_negative | as_unsigned : ~is_negative & as_unsigned;
}

Value Sign(Value x) {
  if (IsUnsigned(x.type())) return Min(x, x.Like(1));
  if (IsSigned(x.type())) return Max(Min(x, x.Like(1)), x.Like(-1));
  return Select(IsNan(x), x, Select(x == x.Like(0), x.Like(0), exact::CopySign(x.Like(1), x)));
}

Value SignBit(Value x) {
  if (IsFloat(x.type())) return exact::SignBit(x);
  return IsSigned(x.type()) ? IsNegative(x) : Truth(x, false);
}

Value Reciprocal(Value x) {
  if (IsComplex(x.type())) return complex::Reciprocal(x);
  if (IsFloat(x.type())) return x.Like(1) / x;
  return Select(x == Sign(x), x, x.Like(0));
}

Value Shift(ir::Op op, Value a, Value count) {
  const int width = Bits(a.type());
  const Value natural = Convert(count, UnsignedOfBits(width));
  const Value fits = natural < natural.Like(width);
  const Value shifted = Apply(op, a, Select(fits, count, count.Like(width - 1)));
  return op == ir::Op::kShiftRight && IsSigned(a.type()) ? shifted
                                                         : Select(fits, shifted, a.Like(0));
}

Value FloorDivide(Value a, Value b) { return Divide(a, b).quotient; }
Value Remainder(Value a, Value b) { return Divide(a, b).remainder; }

double FloatFloorDivide(double a, double b) {
  return b == 0 ? a / b : std::copysign(std::round((a - FloatRemainder(a, b)) / b), a / b);
}

double FloatRemainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

Value NextAfter(Value from, Value towards) {
  const DType word = UnsignedOfBits(Bits(from.type()));
  const Value next = Bitcast(NextBits(Bitcast(from, word), Bitcast(towards, word)), from.type());
  return Select(IsNan(from) | IsNan(towards), from + towards, next);
}

std::optional<Variant> NextAfterVariant(DType type, const Operand& /*towards*/) {
  if (type == DType::kFloat16) return Variant{Of<NextHalf<DType::kFloat16>>, 50};
  if (type == DType::kBfloat16) return Variant{Of<NextHalf<DType::kBfloat16>>, 30};
  return {};
}

std::optional<Variant> PowerVariant(DType type, const Operand& exponent) {
  const auto* scalar = std::get_if<Scalar>(&exponent);
  if (scalar == nullptr) return {};
  if (const auto* whole = std::get_if<int64_t>(scalar)) return WholePowerVariant(type, *whole);
  if (!IsInexact(type) || std::holds_alternative<Complex>(*scalar)) return {};
  const auto* literal = std::get_if<double>(scalar);
  const bool is_easy =
      literal != nullptr && std::ranges::count(kEasyPowers, *literal, &EasyPower::exponent) > 0;
  return Variant{[](const Elements& x) { return UniformPower(x[0], x[1], kEasyPowers); },
                 is_easy ? 8 : 120};
}

}  // namespace sw::elementwise
