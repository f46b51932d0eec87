#include "core/algorithms/scan_totals.h"

#include "core/compiler/conversion.h"

namespace sw {
namespace {

using ir::Value;

int FractionBits(DType type) { return type == DType::kFloat32 ? 23 : 52; }
int Bias(DType type) { return type == DType::kFloat32 ? 127 : 1023; }

Value Clamp(Value value, int limit) {
  return Min(Max(value, value.Like(-limit)), value.Like(limit));
}

// The exponent is a whole float, and the power is a normal number.
Value PowerOfTwo(Value exponent) {
  const DType type = exponent.type();
  const Value field = Convert(exponent + exponent.Like(Bias(type)), SignedOfBits(Bits(type)));
  return Bitcast(field << field.Like(FractionBits(type)), type);
}

// Brings the fraction near 1, unless it is a zero, an infinity or a NaN, which no scaling changes.
Value Scaled(Value fraction, Value exponent) {
  const DType type = fraction.type();
  const Value bits = Bitcast(fraction, SignedOfBits(Bits(type)));
  const Value field = (bits >> bits.Like(FractionBits(type))) & bits.Like((2 * Bias(type)) + 1);
  const Value shift = Convert(Clamp(field - field.Like(Bias(type)), Bias(type) - 1), type);
  return {fraction * PowerOfTwo(-shift), exponent + shift};
}

Value Unscaled(Value total) {
  const Value exponent = Clamp(total.imaginary(), 2 * (Bias(total.real().type()) - 1));
  const Value half = Floor(exponent * exponent.Like(0.5));
  return total.real() * PowerOfTwo(half) * PowerOfTwo(exponent - half);
}

}  // namespace

DType ScanTotals::type() const { return is_scaled() ? ComplexOf(dtype_) : AccumulatorType(dtype_); }

Value ScanTotals::Of(Value element) const {
  const Value number = Convert(Widen(element, dtype_), AccumulatorType(dtype_));
  return is_scaled() ? Scaled(number, number.Like(0)) : number;
}

Value ScanTotals::ToElement(Value total) const {
  return Cast(is_scaled() ? Unscaled(total) : total, dtype_);
}

Value ScanTotals::Combine(Value earlier, Value later) const {
  if (!is_scaled()) return Apply(combine_, earlier, later);
  return Scaled(earlier.real() * later.real(), earlier.imaginary() + later.imaginary());
}

}  // namespace sw
