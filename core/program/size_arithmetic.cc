#include "core/program/size_arithmetic.h"

#include <algorithm>

#include "absl/numeric/int128.h"

namespace sw::program {
namespace {

using absl::int128;

int64_t Narrowed(int128 value) {
  if (value != static_cast<int64_t>(value)) Fail(SW_OVERFLOW, "the size does not fit int64");
  return static_cast<int64_t>(value);
}

int128 FloorDivide(int128 a, int128 b) {
  if (b == 0) Fail(SW_INVALID_ARGUMENT, "a size is divided by zero");
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

int128 Power(int128 base, int128 exponent) {
  if (exponent < 0) Fail(SW_INVALID_ARGUMENT, "a size is raised to a size that is negative");
  if (exponent == 0) return 1;
  const int128 root = Power(base, exponent / 2);
  return Narrowed(Narrowed(root * root) * (exponent % 2 == 0 ? 1 : base));
}

std::optional<int128> Apply(Arithmetic arithmetic, int128 a, int128 b) {
  switch (arithmetic) {
    case Arithmetic::kAdd: return a + b;
    case Arithmetic::kSubtract: return a - b;
    case Arithmetic::kMultiply:
    case Arithmetic::kSquare: return a * b;
    case Arithmetic::kFloorDivide: return FloorDivide(a, b);
    case Arithmetic::kRemainder: return a - (FloorDivide(a, b) * b);
    case Arithmetic::kPower: return Power(a, b);
    case Arithmetic::kNegate: return -a;
    case Arithmetic::kAbsolute: return std::max(a, -a);
    case Arithmetic::kKeepsIntegers: return a;
    case Arithmetic::kAnd: return a & b;
    case Arithmetic::kOr: return a | b;
    case Arithmetic::kXor: return a ^ b;
    case Arithmetic::kInvert: return ~a;
    case Arithmetic::kMinimum: return std::min(a, b);
    case Arithmetic::kMaximum: return std::max(a, b);
    default: return std::nullopt;
  }
}

std::optional<bool> Decide(Arithmetic arithmetic, int64_t a, int64_t b, bool are_bools) {
  switch (arithmetic) {
    case Arithmetic::kLess: return a < b;
    case Arithmetic::kLessEqual: return a <= b;
    case Arithmetic::kGreater: return a > b;
    case Arithmetic::kGreaterEqual: return a >= b;
    case Arithmetic::kEqual: return a == b;
    case Arithmetic::kNotEqual: return a != b;
    case Arithmetic::kAnd:
    case Arithmetic::kOr:
    case Arithmetic::kXor:
      return are_bools ? std::optional(Apply(arithmetic, a, b) != 0) : std::nullopt;
    default: return std::nullopt;
  }
}

// Null if the item is an array, or missing.
const Scalar* NumberIn(const Attributes::Item& item, std::span<const Operand> operands) {
  const auto* operand = std::get_if<Attributes::OperandIndex>(&item);
  return operand != nullptr ? std::get_if<Scalar>(&operands[operand->index])
                            : std::get_if<Scalar>(&item);
}

bool IsNegativeConstant(const Attributes::Item& item) {
  const int64_t* constant = std::get_if<int64_t>(std::get_if<Scalar>(&item));
  return constant != nullptr && *constant < 0;
}

}  // namespace

std::optional<int64_t> SizeIn(const Operand& value) {
  const auto* number = std::get_if<Scalar>(&value);
  if (const auto* flag = std::get_if<bool>(number)) return *flag ? 1 : 0;
  const auto* integer = std::get_if<int64_t>(number);
  return integer != nullptr ? std::optional(*integer) : std::nullopt;
}

std::optional<Scalar> ComputeSize(const Op& op, const Attributes& attributes,
                                  std::span<Operand> operands, Graph& graph) {
  const auto is_size = [](const Operand& operand) { return SizeIn(operand).has_value(); };
  const auto exists = [](Attributes::OperandIndex operand) { return operand.index >= 0; };
  if (op.arithmetic == Arithmetic::kOther || std::ranges::none_of(operands, is_size) ||
      attributes.items.size() > 2 || std::ranges::any_of(attributes.destinations, exists)) {
    return std::nullopt;
  }
  const Scalar* a = NumberIn(attributes.items.front(), operands);
  const Scalar* b = NumberIn(attributes.items.back(), operands);
  if (a == nullptr || b == nullptr) return std::nullopt;
  const bool gives_float =
      op.arithmetic == Arithmetic::kDivide ||
      (op.arithmetic == Arithmetic::kPower && IsNegativeConstant(attributes.items.back()));
  const std::optional<int64_t> left = SizeIn(*a);
  const std::optional<int64_t> right = SizeIn(*b);
  if (!gives_float && left && right) {
    const bool are_bools = std::holds_alternative<bool>(*a) && std::holds_alternative<bool>(*b);
    if (const auto flag = Decide(op.arithmetic, *left, *right, are_bools)) return *flag;
    const std::optional<int128> result = Apply(op.arithmetic, *left, *right);
    return result ? std::optional<Scalar>(Narrowed(*result)) : std::nullopt;
  }
  const auto is_inexact = [](const Scalar& number) {
    return std::holds_alternative<double>(number) || IsRuntime(number) || IsComplex(number);
  };
  if (!gives_float && !is_inexact(*a) && !is_inexact(*b)) return std::nullopt;
  for (Operand& operand : operands) {
    if (is_size(operand)) operand = AsRuntimeFloat(graph, std::get<Scalar>(operand));
  }
  return std::nullopt;
}

Scalar AsRuntimeFloat(Graph& graph, const Scalar& number) {
  return graph.Fold({[](double value, double /*unused*/) { return value; }, number, number});
}

}  // namespace sw::program
