#include "core/native/program.h"

#include <bit>
#include <utility>

#include "core/base/error.h"

namespace sw::native {

bool NumberType::Admits(DType other) const {
  return dtype == DType::kNone || dtype == other ||
         (has_any_sign && IsInteger(other) && Bits(other) == Bits(dtype));
}

std::string NumberType::Name() const {
  if (!has_any_sign) return sw::Name(dtype);
  return absl::StrCat("int", Bits(dtype), " or uint", Bits(dtype));
}

uint64_t NumberType::Encode(const Number& number) const {
  if (IsFloat(dtype)) {
    if (Bits(dtype) < 32) Fail(SW_UNSUPPORTED, "cannot be passed, since its type is ", Name());
    return std::visit(
        [&](auto value) -> uint64_t {
          if (dtype == DType::kFloat64) return std::bit_cast<uint64_t>(static_cast<double>(value));
          return std::bit_cast<uint32_t>(static_cast<float>(value));
        },
        number);
  }
  if (const auto* truth = std::get_if<bool>(&number)) return *truth ? 1 : 0;
  if (std::holds_alternative<double>(number)) {
    Fail(SW_WRONG_TYPE, "must be ", Name(), ", not a float");
  }
  const int64_t least = MinOf(has_any_sign ? SignedOfBits(Bits(dtype)) : dtype);
  const uint64_t most =
      dtype == DType::kBool ? 1 : MaxOf(has_any_sign ? UnsignedOfBits(Bits(dtype)) : dtype);
  const auto encode = [&](auto value) {
    if (std::cmp_less(value, least) || std::cmp_greater(value, most)) {
      Fail(SW_OVERFLOW, "is ", value, ", which does not fit ", Name());
    }
    return static_cast<uint64_t>(value);
  };
  const auto* integer = std::get_if<int64_t>(&number);
  return integer != nullptr ? encode(*integer) : encode(std::get<uint64_t>(number));
}

void Program::Append(Parameter parameter) {
  if (!parameter.is_buffer()) {
    parameter.offset = constant_bytes;
    constant_bytes += sizeof(uint64_t);
  }
  parameters.push_back(std::move(parameter));
}

}  // namespace sw::native
