// The elementwise ops. Each is a row of kRows: a type rule, and how one element is computed.

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/compiler/conversion.h"
#include "core/device/traits.h"
#include "core/ops/op.h"
#include "core/ops/promotion.h"

namespace sw {
namespace {

using ir::Value;
using E = const Elements&;

// How the dtype that an op computes in follows from its operands' common dtype.
enum class Rule : uint8_t {
  kAny,
  kNumeric,     // refuses bool
  kBoolAsInt8,  // as NumPy, which has no loop for bool
  kIntegral,    // refuses floats
  kShift,       // both of the last two
  kQuotient,    // integers become the default float
  kReal,        // integers become the smallest float that holds them
  kComparison,  // the result is bool, as with the next two
  kPredicate,
  kLogical,  // operands become bool
};

struct Row {
  const char* name;
  const char* summary;
  int arity;
  Rule rule;
  int cost;
  ElementFunction element;
  // For the ops that Python has float operators for.
  double (*on_floats)(double, double) = nullptr;
};

bool IsBool(Value x) { return x.type() == DType::kBool; }
Value IsNegative(Value x) { return x < x.Like(0); }

Value CopySign(Value magnitude, Value sign) {
  const DType word = UnsignedOfBits(Bits(sign.type()));
  const Value sign_bit = sign.builder().Constant(word, uint64_t{1} << (Bits(word) - 1));
  return Bitcast(Bitcast(Abs(magnitude), word) | (Bitcast(sign, word) & sign_bit), sign.type());
}

struct Division {
  Value quotient;
  Value remainder;
};

// Rounds towards minus infinity. Dividing by 0 gives zeros, and the lowest value by -1 wraps.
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

// As Python's divmod: the quotient is worked out from the exact remainder.
Division DivideFloats(Value a, Value b) {
  const Value zero = a.Like(0);
  const Value rest = a % b;
  const Value rounds_down = (rest != zero) & (IsNegative(b) ^ IsNegative(rest));
  const Value near_whole = ((a - rest) / b) - Convert(rounds_down, a.type());
  const Value below = Floor(near_whole);
  const Value whole = below + Convert(near_whole - below > a.Like(0.5), a.type());
  const Value ratio = a / b;
  return {Select(b == zero, ratio, Select(near_whole == zero, CopySign(zero, ratio), whole)),
          Select(rest == zero, CopySign(zero, b), Select(rounds_down, rest + b, rest))};
}

Division Divide(E x) {
  return IsFloat(x[0].type()) ? DivideFloats(x[0], x[1]) : DivideIntegers(x[0], x[1]);
}

double FloatRemainder(double a, double b) {
  const double rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(0.0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

double FloatFloorDivide(double a, double b) {
  return b == 0 ? a / b : std::copysign(std::round((a - FloatRemainder(a, b)) / b), a / b);
}

// A count that is negative or past the width shifts every bit out.
Value Shift(ir::Op op, Value a, Value count) {
  const int width = Bits(a.type());
  const Value natural = Convert(count, UnsignedOfBits(width));
  const Value fits = natural < natural.Like(width);
  const Value shifted = Apply(op, a, Select(fits, count, count.Like(width - 1)));
  return op == ir::Op::kShiftRight && IsSigned(a.type()) ? shifted
                                                         : Select(fits, shifted, a.Like(0));
}

// Also compares bools, and an int64 with a uint64, exactly.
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

// clang-format off
constexpr auto kRows = std::to_array<Row>({
    {"add", "The sum x1 + x2.", 2, Rule::kAny, 1,
     [](E x) { return IsBool(x[0]) ? x[0] | x[1] : x[0] + x[1]; },
     [](double a, double b) { return a + b; }},
    {"subtract", "The difference x1 - x2.", 2, Rule::kNumeric, 1,
     [](E x) { return x[0] - x[1]; },
     [](double a, double b) { return a - b; }},
    {"multiply", "The product x1 * x2.", 2, Rule::kAny, 1,
     [](E x) { return IsBool(x[0]) ? x[0] & x[1] : x[0] * x[1]; },
     [](double a, double b) { return a * b; }},
    {"divide", "The true quotient x1 / x2.", 2, Rule::kQuotient, 6,
     [](E x) { return x[0] / x[1]; },
     [](double a, double b) { return a / b; }},
    {"floor_divide", "The quotient x1 / x2, rounded down; 0 for an integer divided by 0.", 2,
     Rule::kBoolAsInt8, 120, [](E x) { return Divide(x).quotient; }, FloatFloorDivide},
    {"remainder", "What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0.", 2,
     Rule::kBoolAsInt8, 100, [](E x) { return Divide(x).remainder; }, FloatRemainder},
    {"pow", "x1 to the power x2.", 2, Rule::kBoolAsInt8, 120,
     [](E x) { return Pow(x[0], x[1]); },
     [](double a, double b) { return std::pow(a, b); }},
    {"maximum", "The larger of x1 and x2; NaN if either is.", 2, Rule::kAny, 2,
     [](E x) { return IsBool(x[0]) ? x[0] | x[1] : Max(x[0], x[1]); }},
    {"minimum", "The smaller of x1 and x2; NaN if either is.", 2, Rule::kAny, 2,
     [](E x) { return IsBool(x[0]) ? x[0] & x[1] : Min(x[0], x[1]); }},
    {"negative", "The negation -x.", 1, Rule::kNumeric, 1,
     [](E x) { return -x[0]; },
     [](double a, double) { return -a; }},
    {"positive", "A copy of x.", 1, Rule::kNumeric, 0,
     [](E x) { return x[0]; },
     [](double a, double) { return a; }},
    {"abs", "The absolute value of x.", 1, Rule::kAny, 1,
     [](E x) { return IsBool(x[0]) || IsUnsigned(x[0].type()) ? x[0] : Abs(x[0]); },
     [](double a, double) { return std::abs(a); }},
    {"square", "The product x * x.", 1, Rule::kBoolAsInt8, 1, [](E x) { return x[0] * x[0]; }},
    {"floor", "The largest whole number that does not exceed x.", 1, Rule::kAny, 1,
     [](E x) { return IsFloat(x[0].type()) ? Floor(x[0]) : x[0]; }},

    {"sqrt", "The square root of x.", 1, Rule::kReal, 6, [](E x) { return Sqrt(x[0]); }},
    {"exp", "e to the power x.", 1, Rule::kReal, 15, [](E x) { return Exp(x[0]); }},
    {"log", "The natural logarithm of x.", 1, Rule::kReal, 20, [](E x) { return Log(x[0]); }},
    {"tanh", "The hyperbolic tangent of x.", 1, Rule::kReal, 25, [](E x) { return Tanh(x[0]); }},

    {"equal", "Whether x1 == x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kEqual, x[0], x[1]); }},
    {"not_equal", "Whether x1 != x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kNotEqual, x[0], x[1]); }},
    {"less", "Whether x1 < x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kLess, x[0], x[1]); }},
    {"less_equal", "Whether x1 <= x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kLessEqual, x[0], x[1]); }},
    {"greater", "Whether x1 > x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kLess, x[1], x[0]); }},
    {"greater_equal", "Whether x1 >= x2.", 2, Rule::kComparison, 1,
     [](E x) { return CompareValues(ir::Op::kLessEqual, x[1], x[0]); }},
    {"isnan", "Whether x is NaN.", 1, Rule::kPredicate, 1,
     [](E x) { return CompareValues(ir::Op::kNotEqual, x[0], x[0]); }},

    {"logical_and", "Whether both are nonzero.", 2, Rule::kLogical, 1,
     [](E x) { return x[0] & x[1]; }},
    {"logical_or", "Whether either is nonzero.", 2, Rule::kLogical, 1,
     [](E x) { return x[0] | x[1]; }},
    {"logical_xor", "Whether exactly one is nonzero.", 2, Rule::kLogical, 1,
     [](E x) { return x[0] ^ x[1]; }},
    {"logical_not", "Whether x is zero.", 1, Rule::kLogical, 1, [](E x) { return ~x[0]; }},

    {"bitwise_and", "The bits of x1 & x2.", 2, Rule::kIntegral, 1, [](E x) { return x[0] & x[1]; }},
    {"bitwise_or", "The bits of x1 | x2.", 2, Rule::kIntegral, 1, [](E x) { return x[0] | x[1]; }},
    {"bitwise_xor", "The bits of x1 ^ x2.", 2, Rule::kIntegral, 1, [](E x) { return x[0] ^ x[1]; }},
    {"bitwise_invert", "The bits of ~x.", 1, Rule::kIntegral, 1, [](E x) { return ~x[0]; }},
    {"bitwise_left_shift", "x1 << x2; 0 if x2 is negative or past the width.", 2, Rule::kShift, 4,
     [](E x) { return Shift(ir::Op::kShiftLeft, x[0], x[1]); }},
    {"bitwise_right_shift", "x1 >> x2; 0 or -1 if x2 is negative or past the width.", 2,
     Rule::kShift, 4, [](E x) { return Shift(ir::Op::kShiftRight, x[0], x[1]); }},
});
// clang-format on

DType ComputeType(Rule rule, DType common, const DeviceTraits& device) {
  const bool is_bool = common == DType::kBool;
  const bool needs_integers = rule == Rule::kIntegral || rule == Rule::kShift;
  if ((rule == Rule::kNumeric && is_bool) || (needs_integers && IsFloat(common))) {
    Fail(SW_WRONG_TYPE, "not defined for ", Name(common));
  }
  switch (rule) {
    case Rule::kBoolAsInt8:
    case Rule::kShift: return is_bool ? DType::kInt8 : common;
    case Rule::kQuotient: return IsFloat(common) ? common : device.DefaultFloat();
    case Rule::kReal:
      if (IsFloat(common)) return common;
      return Bits(common) < 32 ? DType::kFloat32 : device.DefaultFloat();
    case Rule::kLogical: return DType::kBool;
    default: return common;
  }
}

// The 64-bit type that holds an integer operand exactly; none for anything else.
DType WideIntegerType(const Operand& operand) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) {
    if (IsFloat(tensor->dtype)) return DType::kNone;
    return tensor->dtype == DType::kUint64 ? DType::kUint64 : DType::kInt64;
  }
  const auto& scalar = std::get<Scalar>(operand);
  if (std::holds_alternative<double>(scalar) || std::holds_alternative<RuntimeFloat>(scalar)) {
    return DType::kNone;
  }
  return Fits(scalar, DType::kInt64) ? DType::kInt64 : DType::kUint64;
}

// Whether the operands are integers that their common dtype does not hold.
bool NeedsWideComparison(std::span<const Operand> operands, DType common) {
  if (std::ranges::count(operands, DType::kNone, WideIntegerType) > 0) return false;
  return IsFloat(common) || std::ranges::any_of(operands, [&](const Operand& operand) {
           const auto* scalar = std::get_if<Scalar>(&operand);
           return scalar != nullptr && !Fits(*scalar, common);
         });
}

std::optional<Scalar> TryFold(const Row& row, const OpCall& call) {
  const auto* a = std::get_if<Scalar>(&call.operand(0));
  const auto* b = std::get_if<Scalar>(&call.operand(row.arity - 1));
  if (!call.keeps_scalars || row.on_floats == nullptr || a == nullptr || b == nullptr) return {};
  if (!std::holds_alternative<RuntimeFloat>(*a) && !std::holds_alternative<RuntimeFloat>(*b)) {
    return {};
  }
  return call.graph.Fold({row.on_floats, *a, *b});
}

// A power is costly, and squares are common.
std::optional<Tensor> TrySmallPower(Graph& graph, const Input& base, const Operand& exponent) {
  const auto* scalar = std::get_if<Scalar>(&exponent);
  const auto* power = scalar == nullptr ? nullptr : std::get_if<int64_t>(scalar);
  if (power == nullptr) return {};
  if (*power < 0 && IsInteger(base.as)) {
    Fail(SW_INVALID_ARGUMENT, "an integer cannot be raised to the negative power ", *power);
  }
  if (*power == 2) return graph.Map(base.as, {&base, 1}, [](E x) { return x[0] * x[0]; }, 1);
  if (*power == 3) return graph.Map(base.as, {&base, 1}, [](E x) { return x[0] * x[0] * x[0]; }, 2);
  return {};
}

DType CommonType(std::vector<Operand> operands, const OpCall& call) {
  const auto is_scalar = [](const Operand& x) { return std::holds_alternative<Scalar>(x); };
  if (call.destination_dtype && std::ranges::all_of(operands, is_scalar)) {
    operands.emplace_back(Tensor{.dtype = *call.destination_dtype});
  }
  return ResultType(operands, call.graph.device());
}

Operand Build(const Row& row, const OpCall& call) {
  if (const std::optional<Scalar> folded = TryFold(row, call)) return *folded;
  std::vector<Operand> operands;
  operands.reserve(row.arity);
  for (int i = 0; i < row.arity; ++i) operands.push_back(call.operand(i));
  const bool gives_bool = row.rule >= Rule::kComparison;
  const DType common =
      gives_bool ? ResultType(operands, call.graph.device()) : CommonType(operands, call);
  const DType type = ComputeType(row.rule, common, call.graph.device());
  const bool is_wide = row.rule == Rule::kComparison && NeedsWideComparison(operands, common);

  std::vector<Input> inputs;
  inputs.reserve(row.arity);
  for (const Operand& operand : operands) {
    inputs.push_back(InputAs(operand, is_wide ? WideIntegerType(operand) : type));
  }
  if (std::string_view(row.name) == "pow") {
    if (auto power = TrySmallPower(call.graph, inputs[0], operands[1])) return *power;
  }
  return call.graph.Map(gives_bool ? DType::kBool : type, inputs, row.element, row.cost);
}

Operand BuildWhere(const OpCall& call) {
  const DType type = CommonType({call.operand(1), call.operand(2)}, call);
  const std::array inputs = {InputAs(call.operand(0), DType::kBool), InputAs(call.operand(1), type),
                             InputAs(call.operand(2), type)};
  return call.graph.Map(type, inputs, [](E x) { return Select(x[0], x[1], x[2]); }, 1);
}

}  // namespace

void AddElementwiseOps(std::vector<Op>& ops) {
  constexpr sw_parameter_type kOperand = SW_PARAMETER_OPERAND;
  const std::vector<Parameter> unary = {{"x", kOperand}};
  const std::vector<Parameter> binary = {{"x1", kOperand}, {"x2", kOperand}};
  for (const Row& row : kRows) {
    ops.push_back({row.name, row.summary, row.arity == 1 ? unary : binary,
                   [&row](const OpCall& call) { return Build(row, call); },
                   Op::Kind::kElementwise});
  }
  ops.push_back({"where",
                 "x1 where the condition is nonzero, and x2 elsewhere.",
                 {{"condition", kOperand}, {"x1", kOperand}, {"x2", kOperand}},
                 BuildWhere,
                 Op::Kind::kElementwise});
}

}  // namespace sw
