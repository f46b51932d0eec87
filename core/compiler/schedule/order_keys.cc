#include "core/compiler/schedule/order_keys.h"

#include "core/compiler/graph/conversion.h"

namespace sw {
namespace {

using ir::Op;
using ir::Value;

bool MayBeFlushed(DType dtype, ir::Flushing flushing) {
  if (dtype == DType::kFloat64) return flushing.float64;
  return flushing.float32 && (dtype == DType::kFloat32 || dtype == DType::kBfloat16);
}

bool IsComputed(const LoopNest& nest, int term) {
  while (nest.terms[term].kind == Term::Kind::kCast) term = nest.terms[term].inputs[0];
  const Term::Kind kind = nest.terms[term].kind;
  return kind == Term::Kind::kApply || kind == Term::Kind::kInnerReduce;
}

Value Integer(Value like, int64_t number) { return like.builder().Constant(like.type(), number); }

// -1 for a negative integer, and otherwise 0.
Value SignsOf(Value bits) { return bits >> bits.Like(Bits(bits.type()) - 1); }

}  // namespace

Value FlipNegatives(Value bits) {
  return bits ^ (SignsOf(bits) & bits.builder().Constant(bits.type(), MaxOf(bits.type())));
}

// An argmin or argmax of computed values, such as distances, uses no keys. The device's own
// comparisons are cheaper there, and are exact for the results of arithmetic.
OrderKeys::OrderKeys(const LoopNest& nest, int term, Reduction reduction, const Schedule& schedule)
    : reduction_(reduction),
      value_type_(AccumulatorType(nest.terms[term].dtype)),
      is_used_((reduction.combine == Op::kMin || reduction.combine == Op::kMax) &&
               ((schedule.prefers_order_keys && IsFloat(value_type_)) ||
                (MayBeFlushed(nest.terms[term].dtype, schedule.flushing) &&
                 !(reduction.finds_position && IsComputed(nest, term))))) {}

int64_t OrderKeys::FractionMask() const {
  return (int64_t{1} << (value_type_ == DType::kFloat32 ? 23 : 52)) - 1;
}

// The offset that moves the identity (-inf for a maximum, +inf for a minimum) to the end of the
// integer range. The NaNs beyond it wrap around to the winning end.
int64_t OrderKeys::Bias() const {
  if (reduction_.combine == Op::kMin) return FractionMask();
  return -FractionMask() - (reduction_.finds_position ? 1 : 0);
}

Value OrderKeys::Encode(Value value) const {
  if (!is_used_) return value;
  const Value bits = Bitcast(value, type());
  const Value key = FlipNegatives(bits) + Integer(bits, Bias());
  if (!reduction_.finds_position) return key;
  const int64_t first_nan = static_cast<int64_t>(MaxOf(type())) - FractionMask() + 1;
  const Value with_one_zero = key - SignsOf(bits);
  return reduction_.combine == Op::kMax ? Min(with_one_zero, Integer(bits, Bias() + first_nan))
                                        : Max(with_one_zero, Integer(bits, Bias() - first_nan));
}

Value OrderKeys::Decode(Value key) const {
  if (!is_used_) return key;
  const Value ordered = key - Integer(key, Bias());
  return Bitcast(FlipNegatives(reduction_.finds_position ? ordered + SignsOf(ordered) : ordered),
                 value_type_);
}

}  // namespace sw
