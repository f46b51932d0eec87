#include "python/bindings/sequence.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "python/bindings/call.h"
#include "python/bindings/dtype.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

enum class Kind : uint8_t { kBool, kInteger, kFloat, kComplex };

Kind KindOf(nb::handle number) {
  if (PyBool_Check(number.ptr())) return Kind::kBool;
  if (PyLong_Check(number.ptr())) return Kind::kInteger;
  if (PyFloat_Check(number.ptr())) return Kind::kFloat;
  if (PyComplex_Check(number.ptr())) return Kind::kComplex;
  Raise(PyExc_TypeError, "an array's elements are numbers, not %S", nb::inst_name(number).ptr());
}

bool IsArray(nb::handle value) {
  return !PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()) &&
         (nb::hasattr(value, "__dlpack__") || nb::hasattr(value, "__array__")) &&
         !IsNumpyScalar(value);
}

bool IsNested(nb::handle value) {
  return PySequence_Check(value.ptr()) != 0 && !nb::isinstance<nb::str>(value);
}

// The numbers within nested sequences, in row-major order.
class Numbers {
 public:
  // A trace's stand-ins for numbers count as arrays, unless the caller `needs_values`.
  Numbers(nb::handle value, bool needs_values) : needs_values_(needs_values) { Gather(value, 0); }

  // If so, nothing else here means anything.
  bool holds_arrays() const { return holds_arrays_; }
  Kind kind() const { return values_.empty() ? Kind::kFloat : kind_; }

  sw_dtype DefaultDType(sw_device* device) const {
    if (numpy_type_.is_valid() && !mixed_) return ToDType(numpy_type_);
    if (kind() == Kind::kBool) return SW_BOOL;
    const bool is_integer = kind() == Kind::kInteger;
    const bool is_wide = IsWideEnough(device, is_integer ? SW_INT64 : SW_FLOAT64);
    if (is_integer && !is_wide) return SW_INT32;
    if (is_integer) return ExceedsInt64() ? SW_UINT64 : SW_INT64;
    if (kind() == Kind::kFloat) return is_wide ? SW_FLOAT64 : SW_FLOAT32;
    return is_wide ? SW_COMPLEX128 : SW_COMPLEX64;
  }

  const std::vector<int64_t>& shape() const { return shape_; }
  const std::vector<nb::object>& values() const { return values_; }

 private:
  void Gather(nb::handle value, size_t depth) {
    if (!IsPlainNumber(value)) {
      if (needs_values_ && IsTracedNumber(value)) {
        Gather(WithoutStandIn(value), depth);
        return;
      }
      holds_arrays_ = holds_arrays_ || IsTracedNumber(value) || IsArray(value);
    }
    if (holds_arrays_) return;
    if (!IsNested(value)) {
      if (depth != shape_.size()) RaiseRagged(depth);
      Add(value);
      return;
    }
    if (depth == SW_MAX_RANK) Raise(PyExc_ValueError, "sequences nest past rank %d", SW_MAX_RANK);
    const nb::tuple items(value);
    const auto extent = static_cast<int64_t>(items.size());
    // The way down to the first number gives the shape.
    if (depth == shape_.size() && values_.empty()) shape_.push_back(extent);
    if (depth == shape_.size() || shape_[depth] != extent) RaiseRagged(depth);
    for (const nb::handle item : items) Gather(item, depth + 1);
  }

  void Add(nb::handle value) {
    const bool from_numpy = !IsPlainNumber(value) && IsNumpyScalar(value);
    if (from_numpy && values_.empty()) numpy_type_ = nb::borrow(value.type());
    mixed_ = mixed_ || !value.type().is(numpy_type_);
    values_.push_back(from_numpy ? value.attr("item")() : nb::borrow(value));
    kind_ = std::max(kind_, KindOf(values_.back()));
  }

  bool ExceedsInt64() const {
    const nb::int_ limit(INT64_MAX);
    return std::ranges::any_of(values_, [&](nb::handle value) { return value > limit; });
  }

  [[noreturn]] static void RaiseRagged(size_t depth) {
    Raise(PyExc_ValueError, "the nested sequences differ in length along axis %zu", depth);
  }

  bool needs_values_;
  std::vector<int64_t> shape_;
  std::vector<nb::object> values_;
  Kind kind_ = Kind::kBool;
  nb::object numpy_type_;  // NumPy scalars keep their dtype if all have this one type.
  bool mixed_ = false;
  bool holds_arrays_ = false;
};

template <typename T>
void Store(char* data, T value) {
  std::memcpy(data, &value, sizeof value);
}

template <typename T>
void StoreInteger(char* data, nb::handle number, sw_dtype dtype) {
  T value = 0;
  if (!nb::try_cast(Own(PyNumber_Long(number.ptr())), value)) {
    Raise(PyExc_OverflowError, "the number %R does not fit %s", number.ptr(), DTypeName(dtype));
  }
  Store(data, value);
}

double ToDouble(nb::handle number) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return value;
}

template <typename T>
void StoreComplex(char* data, nb::handle number) {
  Store(data, static_cast<T>(ToDouble(number.attr("real"))));
  Store(data + sizeof(T), static_cast<T>(ToDouble(number.attr("imag"))));
}

// The bits of the nearest float16 or bfloat16, the even one in a tie.
uint16_t EncodeHalf(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = 0x7FFF >> fraction_bits << fraction_bits;
  int bits = std::isnan(value) ? infinity | (1 << (fraction_bits - 1)) : infinity;
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), 1 - bias);
    const double units = std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
    // The leading bit of the units adds one to the exponent.
    bits = std::min(((exponent + bias - 1) << fraction_bits) + static_cast<int>(units), infinity);
  }
  return static_cast<uint16_t>(std::signbit(value) ? bits | 0x8000 : bits);
}

// The bits of a float32 that rounds to a narrower float as the value itself does: of the two around
// it, the one whose last bit is set.
uint32_t RoundToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  const uint32_t excess = std::abs(double{nearest}) > std::abs(value) ? 1 : 0;
  return (std::bit_cast<uint32_t>(nearest) - excess) | (nearest != value ? 1 : 0);
}

void Encode(char* data, nb::handle number, sw_dtype dtype) {
  switch (dtype) {
    case SW_BOOL: Store(data, static_cast<bool>(nb::bool_(number))); break;
    case SW_INT8: StoreInteger<int8_t>(data, number, dtype); break;
    case SW_INT16: StoreInteger<int16_t>(data, number, dtype); break;
    case SW_INT32: StoreInteger<int32_t>(data, number, dtype); break;
    case SW_INT64: StoreInteger<int64_t>(data, number, dtype); break;
    case SW_UINT8: StoreInteger<uint8_t>(data, number, dtype); break;
    case SW_UINT16: StoreInteger<uint16_t>(data, number, dtype); break;
    case SW_UINT32: StoreInteger<uint32_t>(data, number, dtype); break;
    case SW_UINT64: StoreInteger<uint64_t>(data, number, dtype); break;
    case SW_FLOAT16: Store(data, EncodeHalf(ToDouble(number), 10)); break;
    case SW_BFLOAT16: Store(data, EncodeHalf(ToDouble(number), 7)); break;
    case SW_FLOAT32: Store(data, static_cast<float>(ToDouble(number))); break;
    case SW_FLOAT64: Store(data, ToDouble(number)); break;
    case SW_COMPLEX64: StoreComplex<float>(data, number); break;
    default: StoreComplex<double>(data, number);
  }
}

// Float8 goes up as float32, for astype to round.
nb::object Upload(const Numbers& numbers, sw_dtype dtype, sw_device* device) {
  const sw_dtype sent = IsFloat8(dtype) ? SW_FLOAT32 : dtype;
  std::vector<char> bytes(numbers.values().size() * ItemSize(sent));
  char* data = bytes.data();
  for (const nb::object& number : numbers.values()) {
    sent == dtype ? Encode(data, number, dtype) : Store(data, RoundToOdd(ToDouble(number)));
    data += ItemSize(sent);
  }
  Handle<sw_view> view;
  Check(WithoutGil([&] {
    return sw_view_from_host(device, sent, static_cast<int32_t>(numbers.shape().size()),
                             numbers.shape().data(), bytes.data(), bytes.size(), view.out());
  }));
  nb::object array = WrapView(std::move(view));
  if (sent == dtype) return array;
  return CallOp(FindOp("astype"), std::array{array.ptr(), WrapDType(dtype).ptr()});
}

}  // namespace

nb::object ArrayOfNumbers(nb::handle value, std::optional<sw_dtype> dtype, sw_device* device) {
  const Numbers numbers(value, /*needs_values=*/dtype && !IsInexact(*dtype));
  if (numbers.holds_arrays()) return {};
  return Upload(numbers, dtype ? *dtype : numbers.DefaultDType(device), device);
}

Element ElementOf(nb::handle number, sw_dtype dtype) {
  Element element{};
  Encode(element.data(), number, dtype);
  return element;
}

}  // namespace sw::python
