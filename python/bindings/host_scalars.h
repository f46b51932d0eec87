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

// The place in the array's buffer, if the index is an integer within range for each axis.
std::optional<uint64_t> LocateHostElement(const Array& array, nb::handle index);
nb::object ReadHostElement(const Array& array, uint64_t offset);
// Takes Python's ints and floats, and scalars of the array's dtype.
bool TryWriteHostElement(const Array& array, uint64_t offset, nb::handle value);

// A vector of a list's scalars. Null unless they all hold their values, and have the same dtype and
// device, which are those given, if any.
nb::object JoinHostScalars(nb::handle values, std::optional<sw_dtype> dtype, sw_device* device);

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
};

constexpr std::optional<ScalarOperator> FindScalarOperator(std::string_view op) {
  constexpr auto kOps = std::to_array<std::string_view>({"add", "subtract", "multiply", "divide",
                                                         "less", "less_equal", "equal", "not_equal",
                                                         "greater", "greater_equal"});
  const auto place = std::ranges::find(kOps, op) - kOps.begin();
  if (place == std::ssize(kOps)) return std::nullopt;
  return static_cast<ScalarOperator>(place);
}

// A quick test that rules out arrays. One of the operands is an Array.
inline bool MayBeHostScalars(nb::handle x1, nb::handle x2) {
  const Array* first = MatchArray(x1);
  return (first != nullptr ? *first : Unwrap(x2)).role() == Role::kScalar;
}

// Null unless each is a Python int or float, or a scalar of int32, int64, float32 or float64.
nb::object ApplyToHostScalars(ScalarOperator op, nb::handle x1, nb::handle x2);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_HOST_SCALARS_H_
