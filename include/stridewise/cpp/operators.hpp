// The operators of Array and Size. Each means what it does in Python, so / on arrays of integers
// gives floats, and % has the sign of the divisor.
#ifndef STRIDEWISE_CPP_OPERATORS_HPP_
#define STRIDEWISE_CPP_OPERATORS_HPP_

#include <cmath>
#include <cstdint>
#include <functional>
#include <type_traits>

#include "stridewise/cpp/ops.hpp"

namespace stridewise {
namespace internal {

template <typename A, typename B>
using IfOperands = If<kAccepts<kind::Operand, A> && kAccepts<kind::Operand, B> &&
                      (std::is_same_v<A, Array> || std::is_same_v<B, Array>)>;

// A sum, difference or product. One that has wrapped around is at least 2^64 from its estimate.
template <typename Operation>
int64_t Exactly(Operation operation, int64_t a, int64_t b) {
  const auto result =
      static_cast<int64_t>(operation(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
  const double estimate = operation(static_cast<double>(a), static_cast<double>(b));
  if (std::abs(estimate - static_cast<double>(result)) < 0x1p63) return result;
  throw Error(SW_OVERFLOW, "the size does not fit int64");
}

inline int64_t FloorDivide(int64_t a, int64_t b) {
  if (b == 0) throw Error(SW_INVALID_ARGUMENT, "a size is divided by zero");
  if (b == -1) return Exactly(std::minus(), 0, a);
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

}  // namespace internal

namespace operands {

#define STRIDEWISE_BINARY_(symbol, name)                            \
  template <typename A, typename B, internal::IfOperands<A, B> = 0> \
  Array operator symbol(const A& a, const B& b) {                   \
    return name(a, b);                                              \
  }

// The second form writes to the elements, so every array that shares them sees it.
#define STRIDEWISE_ARITHMETIC_(symbol, name)                         \
  STRIDEWISE_BINARY_(symbol, name)                                   \
  template <typename B, internal::IfOperands<Array, B> = 0>          \
  const Array& operator symbol## = (const Array& a, const B& b) {    \
    static sw_function* const op = internal::FindOpForGood(#name);   \
    internal::Apply(op, {a, b}, a.get());                            \
    return a; /* NOLINT(bugprone-return-const-ref-from-parameter) */ \
  }

STRIDEWISE_ARITHMETIC_(+, add)
STRIDEWISE_ARITHMETIC_(-, subtract)
STRIDEWISE_ARITHMETIC_(*, multiply)
STRIDEWISE_ARITHMETIC_(/, divide)
STRIDEWISE_ARITHMETIC_(%, remainder)
STRIDEWISE_ARITHMETIC_(&, bitwise_and)
STRIDEWISE_ARITHMETIC_(|, bitwise_or)
STRIDEWISE_ARITHMETIC_(^, bitwise_xor)
STRIDEWISE_ARITHMETIC_(<<, bitwise_left_shift)
STRIDEWISE_ARITHMETIC_(>>, bitwise_right_shift)
STRIDEWISE_BINARY_(==, equal)
STRIDEWISE_BINARY_(!=, not_equal)
STRIDEWISE_BINARY_(<, less)
STRIDEWISE_BINARY_(<=, less_equal)
STRIDEWISE_BINARY_(>, greater)
STRIDEWISE_BINARY_(>=, greater_equal)
STRIDEWISE_BINARY_(&&, logical_and)
STRIDEWISE_BINARY_(||, logical_or)

#undef STRIDEWISE_ARITHMETIC_
#undef STRIDEWISE_BINARY_

inline Array operator+(const Array& x) { return positive(x); }
inline Array operator-(const Array& x) { return negative(x); }
inline Array operator~(const Array& x) { return bitwise_invert(x); }
inline Array operator!(const Array& x) { return logical_not(x); }

inline Size operator+(const Size& a, const Size& b) {
  if (!a.is_known() || !b.is_known()) return Size(add(a, b));
  return internal::Exactly(std::plus(), a.value(), b.value());
}
inline Size operator-(const Size& a, const Size& b) {
  if (!a.is_known() || !b.is_known()) return Size(subtract(a, b));
  return internal::Exactly(std::minus(), a.value(), b.value());
}
inline Size operator*(const Size& a, const Size& b) {
  if (!a.is_known() || !b.is_known()) return Size(multiply(a, b));
  return internal::Exactly(std::multiplies(), a.value(), b.value());
}
// It rounds down.
inline Size operator/(const Size& a, const Size& b) {
  if (!a.is_known() || !b.is_known()) return Size(floor_divide(a, b));
  return internal::FloorDivide(a.value(), b.value());
}
inline Size operator%(const Size& a, const Size& b) { return a - (a / b * b); }

}  // namespace operands
}  // namespace stridewise

#endif  // STRIDEWISE_CPP_OPERATORS_HPP_
