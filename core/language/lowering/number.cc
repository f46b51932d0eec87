#include "core/language/lowering/number.h"

#include <cmath>

#include "core/compiler/graph/conversion.h"
#include "core/compiler/graph/promotion.h"

namespace sw::language {
namespace {

ir::Value ScalarValue(Context& context, const Scalar& scalar, DType dtype) {
  if (const auto* source = std::get_if<RuntimeFloat>(&scalar)) {
    return sw::Cast(context.FloatParam(*source, dtype), dtype);
  }
  if (IsComplex(dtype)) {
    const auto* complex = std::get_if<Complex>(&scalar);
    const ir::Value real = ScalarValue(context, scalar, PartOf(dtype));
    return {real, real.Like(complex == nullptr ? 0 : complex->imaginary)};
  }
  return sw::Cast(context.builder().Constant(ComputedAs(dtype), ToBits(scalar, dtype)), dtype);
}

// Casts a constant to another category at compile time. The result is a weakly typed constant.
Number CastConstant(const Context& context, const Scalar& scalar, Category category) {
  const auto* complex = std::get_if<Complex>(&scalar);
  const double real = ToDouble(scalar);
  switch (category) {
    case Category::kBool:
      return Literal(context, real != 0 || (complex && complex->imaginary != 0));
    case Category::kFloat: return Literal(context, real);
    case Category::kComplex: return Literal(context, Complex{real, 0});
    case Category::kInteger: break;
  }
  if (!(std::abs(real) < 0x1p64)) Fail(SW_OVERFLOW, "the float ", real, " is no 64-bit integer");
  return IntegerLiteral(context, absl::int128(real));
}

}  // namespace

Category CategoryOf(DType dtype) {
  if (dtype == DType::kBool) return Category::kBool;
  if (IsInteger(dtype)) return Category::kInteger;
  return IsComplex(dtype) ? Category::kComplex : Category::kFloat;
}

Number Typed(ir::Value held, DType dtype, bool varies) {
  return {.dtype = dtype, .varies = varies, .value = held, .range = Interval::Of(dtype)};
}

Number Literal(const Context& context, const Scalar& scalar) {
  Number number{.dtype = context.float_type, .is_weak = true, .scalar = scalar};
  if (const auto* flag = std::get_if<bool>(&scalar)) {
    number.dtype = DType::kBool;
    number.range = {*flag ? 1 : 0, *flag ? 1 : 0};
  } else if (const auto* value = std::get_if<int64_t>(&scalar)) {
    number.range = {*value, *value};
    number.dtype = number.range.Fits(context.index_type) ? context.index_type : DType::kInt64;
  } else if (const auto* large = std::get_if<uint64_t>(&scalar)) {
    number.range = {*large, *large};
    number.dtype = DType::kUint64;
  } else if (IsComplex(scalar)) {
    number.dtype = ComplexOf(context.float_type);
  }
  return number;
}

Number IntegerLiteral(const Context& context, absl::int128 value) {
  const Interval range{value, value};
  if (range.Fits(DType::kInt64)) return Literal(context, static_cast<int64_t>(value));
  if (!range.Fits(DType::kUint64)) Fail(SW_OVERFLOW, "this integer does not fit 64 bits");
  return Literal(context, static_cast<uint64_t>(value));
}

Number Int(ir::Value value, Interval range, bool varies) {
  return {.dtype = value.type(), .is_weak = true, .varies = varies, .value = value, .range = range};
}

Number IntParam(Context& context, int64_t value) {
  const Interval range{value, value};
  const DType holder = range.Fits(context.index_type) ? context.index_type : DType::kInt64;
  return Int(context.writer.Param(holder, value), range);
}

Type TypeOf(const Context& context, const Number& number) {
  const bool is_int = number.is_weak && IsInteger(number.dtype);
  return {is_int ? context.int_type : number.dtype, number.is_weak, number.is_inferred};
}

std::string NameOf(Type type) {
  constexpr std::array kNames = {"bool", "int", "float", "complex"};
  return type.is_weak ? kNames[static_cast<size_t>(CategoryOf(type.dtype))] : Name(type.dtype);
}

DType HolderOf(const Context& context, const Interval& range) {
  return range.Fits(context.index_type) ? context.index_type : context.int_type;
}

bool HoldsExactly(DType dtype, const Number& number) {
  const bool is_float16 = dtype == DType::kFloat16;
  const int digits = is_float16 ? 11 : dtype == DType::kBfloat16 ? 8 : 24;
  if (!number.scalar || IsRuntime(*number.scalar)) {
    return number.category() <= Category::kInteger &&
           Interval{-(1 << digits), 1 << digits}.Contains(number.range);
  }
  const auto is_exact = [&](double value) {
    if (!std::isfinite(value) || value == 0) return true;
    int exponent = 0;
    const double whole = std::ldexp(std::frexp(value, &exponent), digits);
    const int limit = is_float16 ? 16 : 128;
    return whole == std::trunc(whole) && exponent <= limit && exponent > 2 - limit;
  };
  const Complex value = ToComplex(*number.scalar, {});
  return is_exact(value.real) && is_exact(value.imaginary);
}

Number Refined(const Context& context, Number number) {
  if (!IsInteger(number.dtype) || number.scalar) return number;
  for (const Bound& bound : context.bounds()) {
    if (bound.value != number.value.id()) continue;
    number.range = number.range.Within(bound.range);
    if (bound.below != ir::kNoId) number.below = bound.below;
  }
  return number;
}

ir::Value ValueAs(Context& context, const Number& number, DType dtype) {
  if (dtype == DType::kFloat32 && number.as_float32.exists()) return number.as_float32;
  if (!number.scalar) {
    return number.dtype == dtype ? number.value
                                 : sw::Cast(Widen(number.value, number.dtype), dtype);
  }
  if (number.category() <= CategoryOf(dtype)) return ScalarValue(context, *number.scalar, dtype);
  if (number.is_constant()) {
    return ValueAs(context, CastConstant(context, *number.scalar, CategoryOf(dtype)), dtype);
  }
  return sw::Cast(ScalarValue(context, *number.scalar, number.dtype), dtype);
}

Number Cast(Context& context, const Number& number, Type type) {
  if (TypeOf(context, number) == type) return number;
  const Category category = CategoryOf(type.dtype);
  if (IsComplex(number.dtype) && category != Category::kBool && category != Category::kComplex) {
    Fail(SW_WRONG_TYPE, "a complex number cannot become ", NameOf(type),
         "; take its real, imag or abs first");
  }
  if (type.is_weak && number.scalar && number.is_constant()) {
    return CastConstant(context, *number.scalar, category);
  }
  const bool keeps_value = number.category() <= Category::kInteger &&
                           category == Category::kInteger && number.range.Fits(type.dtype);
  const DType dtype = type.is_weak && keeps_value ? HolderOf(context, number.range) : type.dtype;
  Number result = Typed(ValueAs(context, number, dtype), dtype, number.varies);
  result.is_weak = type.is_weak;
  result.is_inferred = type.is_inferred;
  if (keeps_value) {
    result.range = number.range;
    result.below = number.below;
    result.follows_axis = number.follows_axis;
  }
  return result;
}

bool Converts(const Context& context, const Number& number, Type type) {
  if (number.is_weak || number.is_inferred || type.is_weak)
    return number.category() <= CategoryOf(type.dtype);
  return Promote(type.dtype, number.dtype, context.device) == type.dtype;
}

void RequireWithin(Context& context, const Number& number, const Interval& allowed,
                   std::string cause) {
  const ir::Value value = number.value;
  const auto bound = [&](absl::int128 limit) {
    return context.builder().Constant(value.type(), static_cast<uint64_t>(limit));
  };
  const Interval limits = Interval::Of(value.type()).Within(allowed);
  ir::Value fits;
  if (number.range.lowest < limits.lowest) fits = bound(limits.lowest) <= value;
  if (number.range.highest > limits.highest) fits = Conjoin(fits, value <= bound(limits.highest));
  context.Require(fits, number.varies, SW_OVERFLOW, std::move(cause));
}

Number Convert(Context& context, const Number& number, Type type) {
  if (IsInteger(type.dtype) && !type.is_weak && !number.range.Fits(type.dtype)) {
    if (number.scalar) InputAs(*number.scalar, type.dtype);  // Fails.
    RequireWithin(context, number, Interval::Of(type.dtype),
                  absl::StrCat("an int does not fit ", Name(type.dtype)));
  }
  return Cast(context, number, type);
}

std::optional<Number> AsInt(Context& context, const Number& number) {
  if (!IsInteger(number.dtype)) return std::nullopt;
  const Interval limits = Interval::Of(context.int_type);
  if (limits.Contains(number.range)) return Cast(context, number, {context.int_type, true});
  const Interval range = limits.Within(number.range);
  if (number.scalar) return IntegerLiteral(context, range.lowest);
  const ir::Value highest = context.builder().Constant(number.dtype, MaxOf(context.int_type));
  return Int(ir::Convert(Min(number.value, highest), context.int_type), range, number.varies);
}

}  // namespace sw::language
