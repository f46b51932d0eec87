#include "core/ops/elementwise_row.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"
#include "core/compiler/math/special.h"
#include "core/device/traits.h"
#include "core/ops/arrays.h"
#include "core/ops/elementwise_functions.h"

namespace sw::elementwise {
namespace {

constexpr int kComplexCostFactor = 6;

bool IsScalar(const Operand& operand) { return std::holds_alternative<Scalar>(operand); }

[[noreturn]] void RefuseComplex(DType dtype) {
  Fail(SW_WRONG_TYPE, "not defined for ", Name(dtype), "; take real, imag or abs first");
}

using FewOperands = absl::InlinedVector<Operand, 4>;

DType CommonType(const FewOperands& operands, const OpCall& call) {
  if (!call.destination_dtype || !std::ranges::all_of(operands, IsScalar)) {
    return ResultType(operands, call.graph.device());
  }
  FewOperands with_destination = operands;
  with_destination.emplace_back(Tensor{.dtype = *call.destination_dtype});
  return ResultType(with_destination, call.graph.device());
}

// Each array need only fit the float, so int8 and uint8 give float16 though they promote to int16.
DType SmallestFloat(std::span<const Operand> operands, DType common, const DeviceTraits& device) {
  int bits = 0;
  for (const Operand& operand : operands) {
    bits = std::max(bits, Bits(IsScalar(operand) ? common : std::get<Tensor>(operand).dtype));
  }
  if (bits <= 8) return DType::kFloat16;
  return bits <= 16 ? DType::kFloat32 : device.DefaultFloat();
}

DType ComputeType(Rule rule, std::span<const Operand> operands, DType common,
                  const DeviceTraits& device) {
  const bool is_bool = common == DType::kBool;
  const bool needs_integers = rule == Rule::kIntegral || rule == Rule::kShift;
  if ((rule == Rule::kNumeric && is_bool) || (needs_integers && IsInexact(common))) {
    Fail(SW_WRONG_TYPE, "not defined for ", Name(common));
  }
  switch (rule) {
    case Rule::kBoolAsInt8:
    case Rule::kShift: return is_bool ? DType::kInt8 : common;
    case Rule::kQuotient: return IsInexact(common) ? common : device.DefaultFloat();
    case Rule::kInexact:
      return IsInexact(common) ? common : SmallestFloat(operands, common, device);
    case Rule::kLogical: return DType::kBool;
    default: return common;
  }
}

// The 64-bit type that holds an integer operand exactly; none for anything else.
DType WideIntegerType(const Operand& operand) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) {
    if (IsInexact(tensor->dtype)) return DType::kNone;
    return tensor->dtype == DType::kUint64 ? DType::kUint64 : DType::kInt64;
  }
  const auto& scalar = std::get<Scalar>(operand);
  if (std::holds_alternative<double>(scalar) || IsRuntime(scalar) || IsComplex(scalar)) {
    return DType::kNone;
  }
  return Fits(scalar, DType::kInt64) ? DType::kInt64 : DType::kUint64;
}

// Whether the operands are integers that their common dtype does not hold.
bool NeedsWideComparison(std::span<const Operand> operands, DType common) {
  if (std::ranges::count(operands, DType::kNone, WideIntegerType) > 0) return false;
  return IsFloat(common) || std::ranges::any_of(operands, [&](const Operand& operand) {
           return IsScalar(operand) && !Fits(std::get<Scalar>(operand), common);
         });
}

std::optional<Scalar> TryFold(const Row& row, const OpCall& call) {
  const auto* a = std::get_if<Scalar>(&call.operand(0));
  const auto* b = std::get_if<Scalar>(&call.operand(row.arity - 1));
  if (!call.keeps_scalars || a == nullptr || b == nullptr) return {};
  if (!IsRuntime(*a) && !IsRuntime(*b)) return {};
  ScalarStep step{row.on_numbers.on_floats, *a, *b};
  if (IsComplex(*a) || IsComplex(*b)) step = {nullptr, *a, *b, row.on_numbers.on_complex};
  if (step.function == nullptr && step.on_complex == nullptr) return {};
  return call.graph.Fold(step);
}

Variant ChooseVariant(const Row& row, DType type, const Operand& last) {
  if (IsComplex(type) && row.element.complex == nullptr) RefuseComplex(type);
  Variant variant = {IsComplex(type) ? row.element.complex : row.element.real, row.cost};
  if (row.choose_variant != nullptr) variant = row.choose_variant(type, last).value_or(variant);
  if (IsComplex(type)) variant.cost *= kComplexCostFactor;
  return variant;
}

// An integer beyond the dtype's range on its own side bounds nothing.
bool IsVacuous(const Operand& bound, DType dtype, bool is_upper) {
  const auto* scalar = std::get_if<Scalar>(&bound);
  return scalar != nullptr && !Fits(*scalar, dtype) && (ToDouble(*scalar) > 0) == is_upper;
}

}  // namespace

Operand Build(const Row& row, const OpCall& call) {
  if (const std::optional<Scalar> folded = TryFold(row, call)) return *folded;
  FewOperands operands;
  for (int i = 0; i < row.arity; ++i) operands.push_back(call.operand(i));
  const bool gives_bool = row.rule >= Rule::kComparison;
  const DType common =
      gives_bool ? ResultType(operands, call.graph.device()) : CommonType(operands, call);
  const DType type = ComputeType(row.rule, operands, common, call.graph.device());
  const bool is_wide = row.rule == Rule::kComparison && NeedsWideComparison(operands, common);

  absl::InlinedVector<Input, 2> inputs;
  for (const Operand& operand : operands) {
    inputs.push_back(InputAs(operand, is_wide ? WideIntegerType(operand) : type));
  }
  const Variant variant = ChooseVariant(row, type, operands.back());
  const DType number_type = row.rule == Rule::kMagnitude ? PartOf(type) : type;
  return call.graph.Map(gives_bool ? DType::kBool : number_type, inputs, variant.function,
                        variant.cost);
}

Operand BuildWhere(const OpCall& call) {
  const DType type = CommonType({call.operand(1), call.operand(2)}, call);
  const std::array inputs = {InputAs(call.operand(0), DType::kBool), InputAs(call.operand(1), type),
                             InputAs(call.operand(2), type)};
  return call.graph.Map(
      type, inputs, [](const Elements& x) { return Select(x[0], x[1], x[2]); }, 1);
}

Operand BuildClip(const OpCall& call) {
  const std::optional<Operand> lower = call.option<Operand>(1);
  const std::optional<Operand> upper = call.option<Operand>(2);
  const Operand& x = call.operand(0);
  const DType type = CommonType({x, lower.value_or(x), upper.value_or(x)}, call);
  if (IsComplex(type)) RefuseComplex(type);
  Tensor result = IsScalar(x) ? Materialize(call.graph, x, type) : call.tensor(0);
  const auto apply = [&](const Operand& bound, ElementFunction function) {
    result =
        call.graph.Map(type, std::array{InputAs(result, type), InputAs(bound, type)}, function, 2);
  };
  const bool has_lower = lower && !IsVacuous(*lower, type, /*is_upper=*/false);
  const bool has_upper = upper && !IsVacuous(*upper, type, /*is_upper=*/true);
  if (has_lower) apply(*lower, Of<Maximum>);
  if (has_upper) apply(*upper, Of<Minimum>);
  return has_lower || has_upper ? result : Materialize(call.graph, result, type);
}

Operand BuildLdexp(const OpCall& call) {
  const Operand& x = call.operand(0);
  const Operand& exponent = call.operand(1);
  if (WideIntegerType(exponent) == DType::kNone) Fail(SW_WRONG_TYPE, "x2 must be an integer");
  const DType type =
      ComputeType(Rule::kInexact, {&x, 1}, CommonType({x}, call), call.graph.device());
  if (IsComplex(type)) RefuseComplex(type);
  // A float32 holds every exponent that does not overflow or underflow.
  return call.graph.Map(type, std::array{InputAs(x, type), InputAs(exponent, DType::kFloat32)},
                        Of<math::Ldexp>, 25);
}

Operand BuildReal(const OpCall& call) {
  const Tensor x = AsTensor(call.graph, call.operand(0));
  return IsComplex(x.dtype) ? PartView(x, 0) : x;
}

Operand BuildImag(const OpCall& call) {
  const Tensor x = AsTensor(call.graph, call.operand(0));
  if (IsComplex(x.dtype)) return PartView(x, 1);
  Tensor zeros =
      call.graph.Copy(Materialize(call.graph, Scalar(false), x.dtype), DenseLike(x.layout));
  zeros.read_only = true;  // a write could not reach x
  return zeros;
}

}  // namespace sw::elementwise
