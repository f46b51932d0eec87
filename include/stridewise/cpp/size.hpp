// Sizes: integers that, in the body of a program, may be known only once it is called.
#ifndef STRIDEWISE_CPP_SIZE_HPP_
#define STRIDEWISE_CPP_SIZE_HPP_

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "stridewise/stridewise.hpp"

namespace stridewise {

// These types and their operators stand apart from the ops, so that an array as an argument never
// brings those in to clash with a program's own functions, now or when ops are added.
namespace operands {
class Array;
class Size;
}  // namespace operands

using operands::Array;
using operands::Size;

namespace internal {

template <bool kCondition>
using If = std::enable_if_t<kCondition, int>;

// A char is left out so that no string passes for a list of integers.
template <typename T>
inline constexpr bool kIsInteger =
    std::is_integral_v<T> && !std::is_same_v<T, bool> && !std::is_same_v<T, char>;

template <typename T>
bool FitsInt64(T value) {
  return std::is_signed_v<T> || static_cast<uint64_t>(value) <= INT64_MAX;
}

}  // namespace internal

// It goes wherever an integer does: in shapes, slices and the arguments of ops.
class operands::Size {
 public:
  template <typename T, internal::If<internal::kIsInteger<T>> = 0>
  Size(T value) : value_(static_cast<int64_t>(value)) {
    if (!internal::FitsInt64(value)) {
      throw Error(SW_OVERFLOW, std::to_string(value) + " does not fit int64");
    }
  }
  // An integer argument reaches a body as an Array. This gives the size that it stands for.
  explicit Size(const Array& placeholder);

  bool is_known() const { return !placeholder_; }
  int64_t value() const {
    if (is_known()) return value_;
    throw Error(SW_INVALID_STATE, "a size has no value while its function is traced");
  }
  // Null if the size is known.
  sw_view* placeholder() const { return placeholder_ ? placeholder_->get() : nullptr; }

 private:
  int64_t value_ = 0;
  std::optional<View> placeholder_;
};

}  // namespace stridewise

#endif  // STRIDEWISE_CPP_SIZE_HPP_
