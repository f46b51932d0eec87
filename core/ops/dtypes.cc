// The ops that answer questions about dtypes and shapes.

#include "core/ops/dtypes.h"

#include <cmath>

#include "core/base/error.h"
#include "core/compiler/graph/float8.h"
#include "core/compiler/graph/promotion.h"
#include "core/device/traits.h"
#include "core/memory/view.h"
#include "core/ops/arrays.h"

namespace sw {
namespace {

using Slots = std::span<const Slot>;

// The items of a list; anything else is its own only item.
Slots ItemsIn(const Slot& slot) {
  const List* list = ObjectIn<List>(slot);
  return list != nullptr ? Slots(list->slots()) : Slots(&slot, 1);
}

DType DTypeIn(const Slot& slot, const char* parameter) {
  if (const auto* dtype = std::get_if<DType>(&slot)) return *dtype;
  if (const auto* name = std::get_if<std::string>(&slot)) return ParseDType(*name);
  Fail(SW_WRONG_TYPE, "argument '", parameter, "' must be a dtype, not ",
       DescribeKind(KindOf(slot)));
}

DType DTypeOfArrayOrIn(const Slot& slot, const char* parameter) {
  const View* view = ObjectIn<View>(slot);
  return view != nullptr ? view->dtype() : DTypeIn(slot, parameter);
}

Operand OperandLike(const Slot& slot) {
  if (const auto* value = std::get_if<bool>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<int64_t>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<uint64_t>(&slot)) return Scalar(*value);
  if (const auto* value = std::get_if<Complex>(&slot)) return Scalar(*value);
  const View* view = ObjectIn<View>(slot);
  if (view != nullptr && view->placeholder().is_size) {
    return view->dtype() == DType::kBool ? Scalar(false) : Scalar(int64_t{0});
  }
  if (KindOf(slot) == SW_KIND_FLOAT64 || (view != nullptr && view->placeholder().is_float)) {
    return view != nullptr && IsComplex(view->dtype()) ? Scalar(Complex{}) : Scalar(0.0);
  }
  return Tensor{.dtype = DTypeOfArrayOrIn(slot, "arrays_and_dtypes")};
}

std::vector<Slot> ResultTypeOp(Slots arguments, const DeviceTraits& device) {
  const Slots items = ItemsIn(arguments[0]);
  if (items.empty()) Fail(SW_INVALID_ARGUMENT, "needs at least one array, dtype or number");
  std::vector<Operand> operands;
  operands.reserve(items.size());
  for (const Slot& item : items) operands.push_back(OperandLike(item));
  return {ResultType(operands, device)};
}

std::vector<Slot> CanCast(Slots arguments, const DeviceTraits& device) {
  const DType from = DTypeOfArrayOrIn(arguments[0], "from_");
  const DType to = DTypeIn(arguments[1], "to");
  if (IsFloat8(from) || IsFloat8(to)) return {from == to};
  const bool is_available =
      from == to || KindOf(arguments[0]) != SW_KIND_VIEW || device.Supports(PartOf(to));
  return {is_available && CastsSafely(from, to, device)};
}

bool IsOfKind(DType dtype, const Slot& kind) {
  const auto* name = std::get_if<std::string>(&kind);
  if (name == nullptr) return dtype == DTypeIn(kind, "kind");
  if (*name == "bool") return dtype == DType::kBool;
  if (*name == "signed integer") return IsSigned(dtype);
  if (*name == "unsigned integer") return IsUnsigned(dtype);
  if (*name == "integral") return IsInteger(dtype);
  if (*name == "real floating") return IsFloat(dtype);
  if (*name == "complex floating") return IsComplex(dtype);
  if (*name == "numeric") return IsInteger(dtype) || IsInexact(dtype);
  Fail(SW_INVALID_ARGUMENT, "unknown kind '", *name, "'; the kinds are 'bool', 'signed integer', ",
       "'unsigned integer', 'integral', 'real floating', 'complex floating' and 'numeric'");
}

std::vector<Slot> IsDType(Slots arguments, const DeviceTraits& /*device*/) {
  const DType dtype = DTypeIn(arguments[0], "dtype");
  bool matches = false;
  for (const Slot& kind : ItemsIn(arguments[1])) matches = IsOfKind(dtype, kind) || matches;
  return {matches};
}

std::vector<Slot> FloatInfo(Slots arguments, const DeviceTraits& /*device*/) {
  const DType dtype = PartOf(DTypeOfArrayOrIn(arguments[0], "type"));
  if (IsFloat8(dtype)) {
    const auto [epsilon, highest, lowest, smallest_normal] = LimitsOfFloat8(dtype);
    return {int64_t{Bits(dtype)}, epsilon, highest, lowest, smallest_normal, dtype};
  }
  if (!IsFloat(dtype)) Fail(SW_INVALID_ARGUMENT, Name(dtype), " is no floating-point dtype");
  const int fraction_bits = FractionBits(dtype);
  const int highest_exponent = (1 << (Bits(dtype) - fraction_bits - 2)) - 1;
  const double epsilon = std::ldexp(1.0, -fraction_bits);
  const double largest = std::ldexp(2 - epsilon, highest_exponent);
  const double smallest_normal = std::ldexp(1.0, 1 - highest_exponent);
  return {int64_t{Bits(dtype)}, epsilon, largest, -largest, smallest_normal, dtype};
}

std::vector<Slot> IntegerInfo(Slots arguments, const DeviceTraits& /*device*/) {
  const DType dtype = DTypeOfArrayOrIn(arguments[0], "type");
  if (!IsInteger(dtype)) Fail(SW_INVALID_ARGUMENT, Name(dtype), " is no integer dtype");
  const Slot largest =
      dtype == DType::kUint64 ? Slot(MaxOf(dtype)) : Slot(static_cast<int64_t>(MaxOf(dtype)));
  return {int64_t{Bits(dtype)}, largest, MinOf(dtype), dtype};
}

std::vector<Slot> BroadcastShapesOp(Slots arguments, const DeviceTraits& /*device*/) {
  Dims result;
  for (const Slot& item : ItemsIn(arguments[0])) {
    const std::optional<Dims> shape = IntegersIn(item);
    if (!shape) Fail(SW_WRONG_TYPE, "each shape must be an integer or a list of integers");
    CheckShape(*shape, 1);
    result = BroadcastShapes(result, *shape);
  }
  return {result.begin(), result.end()};
}

}  // namespace

void AddDTypeOps(std::vector<Op>& ops) {
  ops.push_back({.name = "result_type",
                 .summary = "The dtype that arrays, dtypes and numbers promote to.",
                 .parameters = {{"arrays_and_dtypes", SW_PARAMETER_ANY, nullptr, true}},
                 .answer = ResultTypeOp,
                 .result_kind = SW_KIND_DTYPE});
  ops.push_back({.name = "can_cast",
                 .summary = "Whether a dtype, or that of an array, promotes to another dtype.",
                 .parameters = {{"from_", SW_PARAMETER_ANY}, {"to", SW_PARAMETER_DTYPE}},
                 .answer = CanCast,
                 .result_kind = SW_KIND_BOOL});
  ops.push_back({.name = "isdtype",
                 .summary =
                     "Whether a dtype is of a kind: another dtype, a name such as 'integral' "
                     "or 'real floating', or any in a list of those.",
                 .parameters = {{"dtype", SW_PARAMETER_DTYPE}, {"kind", SW_PARAMETER_ANY}},
                 .answer = IsDType,
                 .result_kind = SW_KIND_BOOL});
  ops.push_back({.name = "finfo",
                 .summary = "The limits of a floating-point dtype, or of an array's. Those of a "
                            "complex dtype are those of its parts.",
                 .parameters = {{"type", SW_PARAMETER_ANY}},
                 .answer = FloatInfo,
                 .result_names = {"bits", "eps", "max", "min", "smallest_normal", "dtype"},
                 .result_kind = SW_KIND_NULL});
  ops.push_back({.name = "iinfo",
                 .summary = "The limits of an integer dtype, or of an array's.",
                 .parameters = {{"type", SW_PARAMETER_ANY}},
                 .answer = IntegerInfo,
                 .result_names = {"bits", "max", "min", "dtype"},
                 .result_kind = SW_KIND_NULL});
  ops.push_back({.name = "broadcast_shapes",
                 .summary = "The extents of the shape that a list of shapes broadcast to.",
                 .parameters = {{"shapes", SW_PARAMETER_ANY, nullptr, true}},
                 .answer = BroadcastShapesOp,
                 .has_any_number_of_results = true,
                 .result_kind = SW_KIND_INT64});
}

}  // namespace sw
