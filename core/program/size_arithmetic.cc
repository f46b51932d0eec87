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
    case Arithmetic::kMinimum: return std::min(a, b);
    case Arithmetic::kMaximum: return std::max(a, b);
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

std::optional<int64_t> ComputeSize(const Op& op, const Attributes& attributes,
                                   std::span<Operand> operands, Graph& graph) {
  if (op.arithmetic == Arithmetic::kOther || std::ranges::none_of(operands, SizeIn) ||
      attributes.items.size() > 2 || !attributes.destinations.empty()) {
    return std::nullopt;
  }
  const Scalar* a = NumberIn(attributes.items.front(), operands);
  const Scalar* b = NumberIn(attributes.items.back(), operands);
  if (a == nullptr || b == nullptr) return std::nullopt;
  const bool gives_float =
      op.arithmetic == Arithmetic::kDivide ||
      (op.arithmetic == Arithmetic::kPower && IsNegativeConstant(attributes.items.back()));
  if (!gives_float && std::holds_alternative<int64_t>(*a) && std::holds_alternative<int64_t>(*b)) {
    const auto result = Apply(op.arithmetic, std::get<int64_t>(*a), std::get<int64_t>(*b));
    return result ? std::optional(Narrowed(*result)) : std::nullopt;
  }
  const auto is_inexact = [](const Scalar& number) {
    return std::holds_alternative<double>(number) || IsRuntime(number) || IsComplex(number);
  };
  if (!gives_float && !is_inexact(*a) && !is_inexact(*b)) return std::nullopt;
  for (Operand& operand : operands) {
    if (SizeIn(operand) != nullptr) operand = AsRuntimeFloat(graph, std::get<Scalar>(operand));
  }
  return std::nullopt;
}

Scalar AsRuntimeFloat(Graph& graph, const Scalar& number) {
  return graph.Fold({[](double value, double /*unused*/) { return value; }, number, number});
}

}  // namespace sw::program
