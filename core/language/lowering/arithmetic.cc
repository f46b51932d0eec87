#include "core/language/lowering/arithmetic.h"

#include "absl/numeric/bits.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/language/lowering/elementwise.h"

namespace sw::language {
namespace {

using Numbers = absl::InlinedVector<Number, 3>;

struct Comparison {
  Arithmetic arithmetic;
  const char* opposite;  // The name of the op that negates it, for integers.
  ir::Op op;
  bool is_reversed;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {Arithmetic::kLess, "greater_equal", ir::Op::kLess, false},
    {Arithmetic::kLessEqual, "greater", ir::Op::kLessEqual, false},
    {Arithmetic::kGreater, "less_equal", ir::Op::kLess, true},
    {Arithmetic::kGreaterEqual, "less", ir::Op::kLessEqual, true},
    {Arithmetic::kEqual, "not_equal", ir::Op::kEqual, false},
    {Arithmetic::kNotEqual, "equal", ir::Op::kNotEqual, false},
});

const Comparison* FindComparison(Arithmetic op) {
  const auto* found = std::ranges::find(kComparisons, op, &Comparison::arithmetic);
  return found == kComparisons.end() ? nullptr : found;
}

// Whether the op may have no ResultInterval because its results are too large.
bool GrowsFast(Arithmetic op) {
  return op == Arithmetic::kMultiply || op == Arithmetic::kSquare || op == Arithmetic::kPower ||
         op == Arithmetic::kShiftLeft;
}

// The type of a result of that dtype. Where NumPy would turn to its default float for want of a
// float dtype among the operands, the result is Python's. If an integer was too wide for float32,
// it is inferred instead, and stays so until it meets a float64 that was asked for.
Type ResultOf(const Context& context, DType dtype, bool is_weak, std::span<const Number> operands) {
  if (PartOf(dtype) != context.float_type) return {dtype, is_weak};
  bool has_float = false;
  bool has_inferred = false;
  bool has_wide_integer = false;
  for (const Number& operand : operands) {
    if (operand.is_weak) continue;
    if (!operand.is_inferred && PartOf(operand.dtype) == context.float_type) return {dtype};
    has_float = has_float || IsInexact(operand.dtype);
    has_inferred = has_inferred || operand.is_inferred;
    has_wide_integer = has_wide_integer || (IsInteger(operand.dtype) && Bits(operand.dtype) >= 32);
  }
  if (has_float) return {dtype, false, has_inferred};
  const bool is_inferred = has_wide_integer && context.float_type == DType::kFloat64;
  return {dtype, !is_inferred, is_inferred};
}

// Bools that meet Python's numbers count as Python's, so that (x > 0) * 0.5 has no dtype.
Type CommonType(const Context& context, std::span<const Number> operands) {
  const std::array<Scalar, 4> examples = {false, int64_t{0}, 0.0, Complex{}};
  absl::InlinedVector<Operand, 3> stand_ins;
  Category typed = Category::kBool;
  bool has_dtype = false;
  for (const Number& operand : operands) {
    if (operand.is_weak) {
      stand_ins.emplace_back(examples[static_cast<size_t>(operand.category())]);
    } else {
      stand_ins.emplace_back(Tensor{.dtype = operand.dtype});
      typed = std::max(typed, operand.category());
      has_dtype = true;
    }
  }
  const DType dtype = ResultType(stand_ins, context.device);
  const bool is_weak = !has_dtype || (typed < CategoryOf(dtype) && typed < Category::kFloat);
  return {is_weak && IsInteger(dtype) ? context.int_type : dtype, is_weak};
}

std::optional<Interval> RangeOf(Arithmetic op, std::span<const Number> operands) {
  absl::InlinedVector<Interval, 3> ranges;
  for (const Number& operand : operands) {
    if (operand.category() > Category::kInteger) return std::nullopt;
    ranges.push_back(operand.range);
  }
  return ResultInterval(op, ranges);
}

template <typename T>
bool Holds(const Comparison& comparison, T a, T b) {
  if (comparison.is_reversed) std::swap(a, b);
  if (comparison.op == ir::Op::kLess) return a < b;
  if (comparison.op == ir::Op::kLessEqual) return a <= b;
  return (a == b) == (comparison.op == ir::Op::kEqual);
}

// For operands that are all scalars. Float arguments are folded too, by the host on each call.
std::optional<Number> TryFold(Context& context, const ElementwiseOp& callee,
                              std::span<const Number> operands, Category category) {
  const Number& a = operands.front();
  const Number& b = operands.back();
  if (category == Category::kComplex || !a.scalar || !b.scalar) return std::nullopt;
  const bool is_constant = a.is_constant() && b.is_constant();
  const Arithmetic op = callee.arithmetic;
  if (const Comparison* comparison = FindComparison(op)) {
    if (!is_constant) return std::nullopt;
    return Literal(context, category == Category::kFloat
                                ? Holds(*comparison, ToDouble(*a.scalar), ToDouble(*b.scalar))
                                : Holds(*comparison, a.range.lowest, b.range.lowest));
  }
  if (category == Category::kBool) return std::nullopt;
  if (category == Category::kInteger && op != Arithmetic::kDivide &&
      !(op == Arithmetic::kPower && b.range.lowest < 0)) {
    const std::optional<Interval> range = RangeOf(op, operands);
    if (!range && GrowsFast(op)) Fail(SW_OVERFLOW, "this integer does not fit 64 bits");
    if (!range || !range->is_point()) return std::nullopt;
    return IntegerLiteral(context, range->lowest);
  }
  const FloatFunction function = FindFloatFunction(context, callee);
  if (function == nullptr) return std::nullopt;
  if (is_constant) return Literal(context, function(ToDouble(*a.scalar), ToDouble(*b.scalar)));
  return Literal(context, context.Fold({function, *a.scalar, *b.scalar}));
}

// Emits the op as index arithmetic (ir::kNoWrap), which keeps addresses cheap and lets the host
// target see that they are consecutive. The exact result must be known to fit. Returns an absent
// Value for other ops.
ir::Value TryIndexArithmetic(Context& context, Arithmetic op, const Number& a, const Number& b,
                             DType holder) {
  const ir::Value x = ValueAs(context, a, holder);
  const ir::Value y = ValueAs(context, b, holder);
  if (op == Arithmetic::kAdd) return IndexAdd(x, y);
  if (op == Arithmetic::kMultiply) return IndexMul(x, y);
  if (op == Arithmetic::kNegate) return IndexMul(x, x.Like(-1));
  if (op == Arithmetic::kSubtract) {
    if (b.range.lowest == MinOf(holder)) return x - y;
    const auto negated = static_cast<uint64_t>(-b.range.lowest);
    return IndexAdd(
        x, b.scalar ? context.builder().Constant(holder, negated) : IndexMul(y, y.Like(-1)));
  }
  if (op == Arithmetic::kMinimum || op == Arithmetic::kMaximum) {
    const auto wins = [&](const Number& one, const Number& other) {
      return one.varies && (op == Arithmetic::kMinimum ? one.range.highest <= other.range.lowest
                                                       : one.range.lowest >= other.range.highest);
    };
    if (wins(a, b)) return x;
    return wins(b, a) ? y : ir::Value();
  }
  if ((op != Arithmetic::kFloorDivide && op != Arithmetic::kRemainder) || b.range.lowest <= 0)
    return {};
  const auto divisor = static_cast<uint64_t>(b.range.lowest);
  if (b.scalar && absl::has_single_bit(divisor)) {
    return op == Arithmetic::kRemainder ? x & context.builder().Constant(holder, divisor - 1)
                                        : x >> x.Like(absl::countr_zero(divisor));
  }
  if (a.range.lowest < 0) return {};
  return op == Arithmetic::kRemainder ? x % y : x / y;
}

Number ApplyToInts(Context& context, const ElementwiseOp& callee, Numbers operands) {
  const Arithmetic op = callee.arithmetic;
  const std::optional<Interval> range = RangeOf(op, operands);
  const Comparison* comparison = FindComparison(op);
  const bool is_exact = range && range->Fits(context.int_type);
  const bool may_wrap = !is_exact && (range || GrowsFast(op));
  Interval needed = may_wrap ? Interval::Of(context.int_type) : range.value_or(Interval{});
  bool varies = false;
  for (const Number& operand : operands) {
    if (operand.scalar) InputAs(*operand.scalar, context.int_type);  // Fails unless it fits.
    needed = needed.Including(operand.range);
    varies = varies || operand.varies;
  }
  const DType holder = HolderOf(context, needed);
  if (comparison != nullptr) {
    const ir::Value a = ValueAs(context, operands[comparison->is_reversed ? 1 : 0], holder);
    const ir::Value b = ValueAs(context, operands[comparison->is_reversed ? 0 : 1], holder);
    return Typed(ir::Compare(comparison->op, a, b), DType::kBool, varies);
  }
  // The host extends index arithmetic to idle lanes, for which it must not wrap either.
  constexpr int64_t kRoomy = int64_t{1} << 62;
  if (range && is_exact && Interval{-kRoomy, kRoomy}.Contains(*range)) {
    const ir::Value value =
        TryIndexArithmetic(context, op, operands.front(), operands.back(), holder);
    if (value.exists()) return Int(value, *range, varies);
  }
  for (Number& operand : operands) {
    // A constant exponent lets the op choose a cheaper form.
    if (operand.scalar && &operand != operands.data()) continue;
    operand = Typed(ValueAs(context, operand, holder), holder, operand.varies);
  }
  Number result = ApplyOp(context, callee, operands);
  if (is_exact && IsInteger(result.dtype)) result.range = *range;
  return result;
}

Number ApplyInType(Context& context, const ElementwiseOp& callee, Numbers operands, Type common) {
  const Arithmetic op = callee.arithmetic;
  if (op == Arithmetic::kDivide && !IsInexact(common.dtype)) common = {context.float_type, true};
  // An int is compared with any integer exactly.
  const bool keeps_ints = IsInteger(common.dtype) && FindComparison(op) != nullptr;
  const bool keeps_exponent = callee.name == std::string_view("ldexp");
  for (Number& operand : operands) {
    if (operand.scalar || keeps_ints || !(operand.is_weak || common.is_weak)) continue;
    if (keeps_exponent && &operand == &operands.back()) continue;
    operand = Convert(context, operand, {common.dtype});
  }
  Number result = ApplyOp(context, callee, operands);
  const std::optional<Interval> range = RangeOf(op, operands);
  if (range && IsInteger(result.dtype) && range->Fits(result.dtype)) result.range = *range;
  return result;
}

// One arithmetic step on numbers that float32 holds, as in x[i] / 255, has the same result in
// float32 as in float64 after rounding to float32. Nothing for any other step.
ir::Value TryInFloat32(Context& context, Arithmetic op, std::span<const Number> operands) {
  const auto fits = [](const Number& operand) { return HoldsExactly(DType::kFloat32, operand); };
  if (!std::ranges::all_of(operands, fits)) return {};
  const ir::Value a = ValueAs(context, operands.front(), DType::kFloat32);
  const ir::Value b = ValueAs(context, operands.back(), DType::kFloat32);
  if (op == Arithmetic::kAdd) return a + b;
  if (op == Arithmetic::kSubtract) return a - b;
  if (op == Arithmetic::kMultiply) return a * b;
  return op == Arithmetic::kDivide ? a / b : ir::Value();
}

// Records the bound that a comparison proves for `number`, and for any value from which it differs
// by a constant.
void AddBound(std::vector<Bound>& bounds, const Number& number, Interval range, ir::Id below) {
  if (number.scalar) return;
  bounds.push_back({number.value.id(), range, below});
  ir::Builder& builder = number.value.builder();
  const ir::Instruction sum = builder.instruction(number.value);
  if (sum.op != ir::Op::kAdd || sum.imm != ir::kNoWrap) return;
  const ir::Instruction term = builder.instruction({&builder, sum.operands[1], sum.type});
  if (term.op != ir::Op::kConstant) return;
  const int64_t shift =
      sum.type == DType::kInt32 ? static_cast<int32_t>(term.imm) : static_cast<int64_t>(term.imm);
  bounds.push_back({sum.operands[0], {range.lowest - shift, range.highest - shift}});
}

Interval Without(Interval range, const Interval& point) {
  if (!point.is_point() || range.is_point()) return range;
  if (range.lowest == point.lowest) ++range.lowest;
  if (range.highest == point.lowest) --range.highest;
  return range;
}

std::vector<Bound> BoundsFrom(const Comparison& comparison, const Number& left,
                              const Number& right) {
  const Number& a = comparison.is_reversed ? right : left;
  const Number& b = comparison.is_reversed ? left : right;
  std::vector<Bound> bounds;
  if (comparison.op == ir::Op::kEqual || comparison.op == ir::Op::kNotEqual) {
    const bool is_equal = comparison.op == ir::Op::kEqual;
    AddBound(bounds, a, is_equal ? b.range : Without(a.range, b.range), ir::kNoId);
    AddBound(bounds, b, is_equal ? a.range : Without(b.range, a.range), ir::kNoId);
  } else {
    const int gap = comparison.op == ir::Op::kLess ? 1 : 0;
    AddBound(bounds, a, {a.range.lowest, b.range.highest - gap},
             gap == 1 ? b.value.id() : ir::kNoId);
    AddBound(bounds, b, {a.range.lowest + gap, b.range.highest}, ir::kNoId);
  }
  return bounds;
}

Condition FromBool(Context& context, const Number& flag) {
  const ir::Value holds = ValueAs(context, flag, DType::kBool);
  return {flag.scalar ? std::optional(flag.range.lowest != 0) : std::nullopt, holds, ~holds,
          flag.varies, flag.is_weak};
}

// A device without float64 has no float that holds a large 64-bit element, such as a time stamp, so
// the kernel must ask for the rounding.
void RequireExactInFloat32(Context& context, const Number& number) {
  constexpr int kLimit = 1 << 24;
  if (number.is_weak || number.scalar || !IsInteger(number.dtype) || Bits(number.dtype) < 64)
    return;
  if (HoldsExactly(DType::kFloat32, number)) return;
  RequireWithin(context, number, {-kLimit, kLimit},
                "an integer is too large for a float on a device without float64; "
                "to round it, cast it to sw.float32");
}

}  // namespace

Number Apply(Context& context, std::string_view name, std::span<const Number> operands) {
  const ElementwiseOp& callee = *context.find_op(name);
  const Arithmetic op = callee.arithmetic;
  const Type common = CommonType(context, operands);
  const auto is_scalar = [](const Number& operand) { return operand.scalar.has_value(); };
  if (std::ranges::all_of(operands, is_scalar)) {
    if (auto folded = TryFold(context, callee, operands, CategoryOf(common.dtype))) return *folded;
  }
  // Python's bools are ints, except to the logical and bitwise ops.
  const bool is_logical = op == Arithmetic::kLogical || op == Arithmetic::kAnd ||
                          op == Arithmetic::kOr || op == Arithmetic::kXor;
  const bool on_ints =
      common.is_weak && (IsInteger(common.dtype) || (common.dtype == DType::kBool && !is_logical));
  // Python's result would be a float, but a type cannot depend on a value that is not a constant.
  if (on_ints && op == Arithmetic::kPower && operands[1].range.lowest < 0) {
    if (operands[1].scalar) {
      return Apply(context, name,
                   {Cast(context, operands[0], {context.float_type, true}), operands[1]});
    }
    const Condition is_natural =
        Compare(context, "greater_equal", operands[1], Literal(context, int64_t{0}));
    context.Require(is_natural.holds, is_natural.varies, SW_INVALID_ARGUMENT,
                    "an int to a negative power is no int; make the base a float");
  }
  const Numbers copies(operands.begin(), operands.end());
  Number result =
      on_ints ? ApplyToInts(context, callee, copies) : ApplyInType(context, callee, copies, common);
  const bool is_mask =
      result.dtype == DType::kBool && !std::ranges::all_of(operands, &Number::is_weak);
  const Type type = ResultOf(context, result.dtype, common.is_weak && !is_mask, operands);
  result.is_weak = type.is_weak;
  result.is_inferred = type.is_inferred;
  if (type.is_weak && result.dtype == DType::kFloat32) {
    for (const Number& operand : operands) RequireExactInFloat32(context, operand);
  }
  if (result.dtype == DType::kFloat64) result.as_float32 = TryInFloat32(context, op, operands);
  if (op == Arithmetic::kAdd || op == Arithmetic::kSubtract || op == Arithmetic::kMinimum ||
      op == Arithmetic::kMaximum || op == Arithmetic::kRemainder) {
    result.follows_axis = std::max(operands.front().follows_axis, operands.back().follows_axis);
  }
  return result;
}

Condition Compare(Context& context, std::string_view op, const Number& a, const Number& b) {
  Condition condition = FromBool(context, Apply(context, op, {a, b}));
  if (condition.known || !IsInteger(a.dtype) || !IsInteger(b.dtype)) return condition;
  const Comparison& comparison = *FindComparison(context.find_op(op)->arithmetic);
  condition.fails = Apply(context, comparison.opposite, {a, b}).value;
  condition.if_holds = BoundsFrom(comparison, a, b);
  condition.if_fails =
      BoundsFrom(*FindComparison(context.find_op(comparison.opposite)->arithmetic), a, b);
  return condition;
}

Condition IsNonzero(Context& context, const Number& number) {
  if (number.dtype == DType::kBool) return FromBool(context, number);
  return Compare(context, "not_equal", number, Literal(context, int64_t{0}));
}

Number ToNumber(const Context& context, const Condition& condition) {
  if (condition.known) return Literal(context, *condition.known);
  Number flag = Typed(condition.holds, DType::kBool, condition.varies);
  flag.is_weak = condition.is_weak;
  return flag;
}

Number Choose(Context& context, const Condition& condition, const Number& a, const Number& b) {
  const std::array both = {a, b};
  const Type common = CommonType(context, both);
  const Type type = ResultOf(context, common.dtype, common.is_weak, both);
  const auto convert = [&](const Number& number, const Condition& chosen) {
    const Context::Assumption assumption(context, chosen, /*speculative=*/true);
    return Convert(context, number, type);
  };
  const Number first = convert(a, condition);
  const Number second = convert(b, !condition);
  if (condition.known) return *condition.known ? first : second;
  const Interval range = first.range.Including(second.range);
  const DType dtype = type.is_weak && IsInteger(type.dtype) ? HolderOf(context, range) : type.dtype;
  Number result = Typed(
      Select(condition.holds, ValueAs(context, first, dtype), ValueAs(context, second, dtype)),
      dtype, condition.varies || a.varies || b.varies);
  result.is_weak = type.is_weak;
  result.is_inferred = type.is_inferred;
  if (dtype == DType::kFloat64 && a.scalar && b.scalar) {
    result.as_float32 = Select(condition.holds, ValueAs(context, a, DType::kFloat32),
                               ValueAs(context, b, DType::kFloat32));
  }
  if (IsInteger(dtype) && range.Fits(dtype)) result.range = range;
  result.follows_axis = std::max(a.follows_axis, b.follows_axis);
  return result;
}

}  // namespace sw::language
