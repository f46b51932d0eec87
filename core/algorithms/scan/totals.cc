#include "core/algorithms/scan/totals.h"

#include "core/compiler/graph/conversion.h"
#include "core/compiler/math/complex.h"

namespace sw {
namespace {

using ir::Value;
using Total = ScanTotals::Total;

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

Value ExponentField(Value x) {
  const Value bits = Bitcast(x, SignedOfBits(Bits(x.type())));
  return (bits >> bits.Like(FractionBits(x.type()))) & bits.Like((2 * Bias(x.type())) + 1);
}

Value Times(Value fraction, Value factor) {
  return IsComplex(fraction.type()) ? math::complex::Scale(fraction, factor) : fraction * factor;
}

Value FractionOf(const Total& total) {
  return total.size() == 3 ? Value(total[0], total[1]) : total[0];
}

// Brings the fraction's larger part near 2^60 (in float32), unless it is a zero, an infinity or a
// NaN, which no scaling changes. The product of two cannot overflow then, and a much smaller part
// has the most room below.
Total Scaled(Value fraction, Value exponent) {
  const DType type = exponent.type();
  const bool is_complex = IsComplex(fraction.type());
  Value field = ExponentField(fraction.real());
  if (is_complex) field = Max(field, ExponentField(fraction.imaginary()));
  const int wanted_field = Bias(type) + (Bias(type) / 2) - 3;
  const Value shift = Convert(Clamp(field - field.Like(wanted_field), Bias(type) - 1), type);
  const Value scaled = Times(fraction, PowerOfTwo(-shift));
  if (is_complex) return {scaled.real(), scaled.imaginary(), exponent + shift};
  return {scaled, exponent + shift};
}

Value Unscaled(const Total& total) {
  const Value exponent = Clamp(total.back(), 2 * (Bias(total.back().type()) - 1));
  const Value half = Floor(exponent * exponent.Like(0.5));
  return Times(Times(FractionOf(total), PowerOfTwo(half)), PowerOfTwo(exponent - half));
}

}  // namespace

DType ScanTotals::part_type() const {
  return AccumulatorType(is_scaled() ? PartOf(dtype_) : dtype_);
}

int ScanTotals::part_count() const {
  if (!is_scaled()) return 1;
  return IsComplex(dtype_) ? 3 : 2;
}

Total ScanTotals::Of(Value element) const {
  const Value number = Convert(Widen(element, dtype_), AccumulatorType(dtype_));
  return is_scaled() ? Scaled(number, number.real().Like(0)) : Total{number};
}

Value ScanTotals::ToElement(const Total& total) const {
  return Cast(is_scaled() ? Unscaled(total) : total[0], dtype_);
}

Total ScanTotals::Combine(const Total& earlier, const Total& later) const {
  if (!is_scaled()) return {Apply(combine_, earlier[0], later[0])};
  return Scaled(FractionOf(earlier) * FractionOf(later), earlier.back() + later.back());
}

}  // namespace sw
