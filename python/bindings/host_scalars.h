// Single elements of host memory, read, combined and written without a plan or an allocation.
//
// This is what a Python loop such as `x[i, j] = 0.5 * x[i - 1, j] + y[j]` is made of. Each function
// declines what it does not cover, and anything within a trace; the ops then take over, and give
// the errors. Where both apply, they give the same bits.
#ifndef STRIDEWISE_PYTHON_BINDINGS_HOST_SCALARS_H_
#define STRIDEWISE_PYTHON_BINDINGS_HOST_SCALARS_H_

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "python/bindings/array.h"

namespace sw::python {

// Finds the place in the array's buffer, if the index is an integer within range for each axis.
// Returning an optional would stall each call on store forwarding.
bool LocateHostElement(const Array& array, nb::handle index, uint64_t& offset);
nb::object ReadHostElement(const Array& array, uint64_t offset);
// Takes Python's ints and floats, and scalars of the array's dtype.
bool TryWriteHostElement(const Array& array, uint64_t offset, nb::handle value);

// A vector of a list's scalars. Null unless they all hold their values, and have the same dtype and
// device, which are those given, if any.
nb::object JoinHostScalars(nb::handle values, std::optional<sw_dtype> dtype, sw_device* device);

// The value of a Python number, or of a scalar of the array's dtype, if the array is of float32
// or float64 and that dtype holds it exactly.
std::optional<double> ExactFloat(nb::handle value, const Array& array);

enum class ScalarOperator : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kLess,
  kLessEqual,
  kEqual,
  kNotEqual,
  kGreater,
  kGreaterEqual,
  kPower,
  kFloorDivide,
  kRemainder,
  kAnd,
  kOr,
  kXor,
  kLeftShift,
  kRightShift,
  kInvert,
  kNegative,
  kAbs,
  kSqrt,
};

constexpr std::optional<ScalarOperator> FindScalarOperator(std::string_view op) {
  // clang-format off
  constexpr auto kOps = std::to_array<std::string_view>({
      "add", "subtract", "multiply", "divide", "less", "less_equal", "equal", "not_equal",
      "greater", "greater_equal", "pow", "floor_divide", "remainder", "bitwise_and", "bitwise_or",
      "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift", "bitwise_invert", "negative",
      "abs", "sqrt"});
  // clang-format on
  const auto place = std::ranges::find(kOps, op) - kOps.begin();
  if (place == std::ssize(kOps)) return std::nullopt;
  return static_cast<ScalarOperator>(place);
}

// A quick test that rules out arrays, and numbers alone.
inline bool MayBeHostScalars(nb::handle x1, nb::handle x2) {
  const Array* first = MatchArray(x1);
  if (first == nullptr) first = MatchArray(x2);
  return first != nullptr && first->role() == Role::kScalar;
}

// Null unless each is a Python int or float, a common NumPy scalar, or a scalar of float32, float64
// or an integer dtype other than uint64. A unary operator takes its operand twice.
nb::object ApplyToHostScalars(ScalarOperator op, nb::handle x1, nb::handle x2);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_HOST_SCALARS_H_
