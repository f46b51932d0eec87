// The types of the ops' parameters, which decide at compile time what an argument may be.
//
// Required<K> and Optional<K> refer to the caller's value, so they serve only as parameters. A list
// is any range, or is written in braces. For an Optional, {} or std::nullopt gives the default.
#ifndef STRIDEWISE_CPP_PARAMETERS_HPP_
#define STRIDEWISE_CPP_PARAMETERS_HPP_

#include <initializer_list>
#include <optional>
#include <type_traits>

#include "stridewise/cpp/call.hpp"

namespace stridewise {

// Besides these, Array, DType and bool stand for themselves, and Device for one or its name.
namespace kind {
struct Integer;       // an integer or a Size
struct Number;        // one of those, or a float
struct Operand;       // an Array, or a number, bool or complex number that adapts to the arrays
struct String;        // whatever converts to a std::string_view
struct Integers;      // an Integer or a list of them: axes, or a shape
struct IntegerLists;  // an Integer or a list of Integers
struct Arrays;        // a list of them
struct Indices;       // a list of Arrays, in which {} or std::nullopt takes a whole axis
struct Any;           // an Operand, a DType, a String or a list of Any; the op's summary says which
}  // namespace kind

template <typename Kind>
class Required;
template <typename Kind>
class Optional;

namespace internal {

// What the items of a kind of list are.
template <typename Kind>
struct ListOf {};
template <>
struct ListOf<kind::Integers> {
  using Item = Required<kind::Integer>;
};
template <>
struct ListOf<kind::IntegerLists> {
  using Item = Required<kind::Integers>;
};
template <>
struct ListOf<kind::Arrays> {
  using Item = Required<Array>;
};
template <>
struct ListOf<kind::Indices> {
  using Item = Optional<Array>;
};
template <>
struct ListOf<kind::Any> {
  using Item = Required<kind::Any>;
};

template <typename Kind, typename T>
constexpr bool AcceptsAlone() {
  constexpr bool kIsWhole = kIsInteger<T> || std::is_same_v<T, Size>;
  constexpr bool kIsNumber = kIsWhole || std::is_floating_point_v<T> || kIsHalf<T>;
  constexpr bool kIsOperand =
      kIsNumber || kIsComplex<T> || std::is_same_v<T, bool> || std::is_same_v<T, Array>;
  if (std::is_same_v<Kind, kind::Integer> || std::is_same_v<Kind, kind::Integers> ||
      std::is_same_v<Kind, kind::IntegerLists>) {
    return kIsWhole;
  }
  if (std::is_same_v<Kind, kind::Number>) return kIsNumber;
  if (std::is_same_v<Kind, kind::Operand>) return kIsOperand;
  if (std::is_same_v<Kind, kind::String>) return kIsString<T>;
  if (std::is_same_v<Kind, kind::Any>)
    return kIsOperand || kIsString<T> || std::is_same_v<T, DType>;
  return std::is_same_v<Kind, T> || (std::is_same_v<Kind, Device> && kIsString<T>);
}

template <typename Kind, typename T, typename = void>
inline constexpr bool kAccepts = AcceptsAlone<Kind, T>();
template <typename Kind, typename T>
inline constexpr bool kAccepts<Kind, T, std::void_t<If<kIsRange<T>>, typename ListOf<Kind>::Item>> =
    std::is_convertible_v<const ItemOf<T>&, typename ListOf<Kind>::Item>;

}  // namespace internal

template <typename Kind>
class Required : public internal::Argument {
 public:
  template <typename T, internal::If<internal::kAccepts<Kind, T>> = 0>
  Required(const T& value) : Argument(value) {}
  template <typename K = Kind>
  Required(std::initializer_list<typename internal::ListOf<K>::Item> items)
      : Argument(items.begin(), items.size()) {}
};

template <typename Kind>
class Optional : public internal::Argument {
 public:
  Optional() = default;
  Optional(std::nullopt_t /*none*/) {}
  template <typename T, internal::If<internal::kAccepts<Kind, T>> = 0>
  Optional(const T& value) : Argument(value) {}
  template <typename T, internal::If<internal::kAccepts<Kind, T>> = 0>
  Optional(const std::optional<T>& value) : Argument(value) {}
  template <typename K = Kind>
  Optional(std::initializer_list<typename internal::ListOf<K>::Item> items)
      : Argument(items.begin(), items.size()) {}
};

// Where a device is an argument of no op. A null one, as from {}, is the default device.
class DeviceOrName {
 public:
  DeviceOrName() = default;
  DeviceOrName(const Device& device) : device_(device) {}
  DeviceOrName(const char* name) : device_(GetDevice(name)) {}
  DeviceOrName(const std::string& name) : DeviceOrName(internal::CString(name)) {}

  sw_device* get() const { return device_; }

 private:
  sw_device* device_ = nullptr;  // Devices live for good.
};

}  // namespace stridewise

#endif  // STRIDEWISE_CPP_PARAMETERS_HPP_
