#include "core/compiler/graph/promotion.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/device/traits.h"

namespace sw {
namespace {

enum class Kind : uint8_t { kNothing, kBool, kInteger, kFloat, kComplex };

Kind KindOf(DType dtype) {
  if (dtype == DType::kNone) return Kind::kNothing;
  if (dtype == DType::kBool) return Kind::kBool;
  if (IsComplex(dtype)) return Kind::kComplex;
  return IsInteger(dtype) ? Kind::kInteger : Kind::kFloat;
}

Kind KindOf(const Scalar& scalar) {
  if (std::holds_alternative<bool>(scalar)) return Kind::kBool;
  if (IsComplex(scalar)) return Kind::kComplex;
  const bool is_integer =
      std::holds_alternative<int64_t>(scalar) || std::holds_alternative<uint64_t>(scalar);
  return is_integer ? Kind::kInteger : Kind::kFloat;
}

}  // namespace

DType Promote(DType a, DType b, const DeviceTraits& device) {
  if (KindOf(a) < KindOf(b)) std::swap(a, b);
  if ((IsFloat8(a) || IsFloat8(b)) && a != b && b != DType::kNone) {
    Fail(SW_WRONG_TYPE, Name(a), " and ", Name(b), " have no common dtype; convert with astype");
  }
  if (KindOf(b) <= Kind::kBool) return a;
  if (Code(a) == Code(b)) return Bits(a) >= Bits(b) ? a : b;
  if (IsComplex(a)) return ComplexOf(Promote(PartOf(a), b, device));
  if (IsFloat(a)) {
    // A float holds the integers of half its width.
    if (IsInteger(b) && Bits(a) >= 2 * Bits(b)) return a;
    const int widest = Bits(device.DefaultFloat());
    const int bits = std::max(Bits(a), IsInteger(b) ? std::min(2 * Bits(b), widest) : Bits(b));
    return bits <= 32 ? DType::kFloat32 : DType::kFloat64;
  }
  if (IsUnsigned(a)) std::swap(a, b);
  return Bits(b) == 64 ? device.DefaultFloat() : SignedOfBits(std::max(Bits(a), 2 * Bits(b)));
}

DType ResultType(std::span<const Operand> operands, const DeviceTraits& device) {
  DType dtype = DType::kNone;
  Kind scalars = Kind::kNothing;
  bool needs_uint64 = false;
  // Floats go first: int8 and uint8 each fit float16, but the int16 that they promote to does not.
  for (const Operand& operand : operands) {
    const auto* tensor = std::get_if<Tensor>(&operand);
    if (tensor != nullptr && IsInexact(tensor->dtype))
      dtype = Promote(dtype, tensor->dtype, device);
  }
  for (const Operand& operand : operands) {
    if (const auto* tensor = std::get_if<Tensor>(&operand)) {
      dtype = Promote(dtype, tensor->dtype, device);
    } else {
      scalars = std::max(scalars, KindOf(std::get<Scalar>(operand)));
      needs_uint64 = needs_uint64 || !Fits(std::get<Scalar>(operand), DType::kInt64);
    }
  }
  if (scalars <= KindOf(dtype)) return dtype;
  if (scalars == Kind::kBool) return DType::kBool;
  if (scalars == Kind::kFloat) return device.DefaultFloat();
  if (scalars == Kind::kComplex) return ComplexOf(IsFloat(dtype) ? dtype : device.DefaultFloat());
  return needs_uint64 ? DType::kUint64 : device.DefaultInteger();
}

bool Fits(const Scalar& scalar, DType dtype) {
  if (!IsInteger(dtype)) return true;
  if (const auto* value = std::get_if<int64_t>(&scalar)) {
    return *value >= MinOf(dtype) && std::cmp_less_equal(*value, MaxOf(dtype));
  }
  const auto* value = std::get_if<uint64_t>(&scalar);
  return value == nullptr || *value <= MaxOf(dtype);
}

Input InputAs(const Operand& operand, DType dtype) {
  const auto* scalar = std::get_if<Scalar>(&operand);
  if (scalar == nullptr) return {operand, dtype};
  if (!Fits(*scalar, dtype)) {
    const auto* value = std::get_if<int64_t>(scalar);
    Fail(SW_OVERFLOW, "the integer ",
         value != nullptr ? absl::StrCat(*value) : absl::StrCat(std::get<uint64_t>(*scalar)),
         " does not fit ", Name(dtype));
  }
  if (KindOf(*scalar) > std::max(KindOf(dtype), Kind::kInteger) && dtype != DType::kBool) {
    Fail(SW_WRONG_TYPE, KindOf(*scalar) == Kind::kFloat ? "a float" : "a complex number",
         " cannot become ", Name(dtype), " without loss");
  }
  return {operand, dtype};
}

Tensor Converted(Graph& graph, const Tensor& tensor, DType dtype) {
  return tensor.dtype == dtype ? tensor : Materialize(graph, tensor, dtype);
}

Tensor Materialize(Graph& graph, const Operand& operand, DType dtype) {
  const Input input = InputAs(operand, dtype);
  return graph.Map(dtype, {&input, 1}, nullptr, 1);
}

void CheckConvertible(DType from, DType to) {
  if (IsComplex(from) && !IsComplex(to) && to != DType::kBool) {
    Fail(SW_WRONG_TYPE, Name(from), " cannot become ", Name(to), "; take real or abs first");
  }
}

}  // namespace sw
