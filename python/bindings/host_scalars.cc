#include "python/bindings/host_scalars.h"

#include <cmath>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

#include "python/bindings/dtype.h"
#include "python/bindings/sequence.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

template <typename T>
T Load(const Element& element) {
  T value;
  std::memcpy(&value, element.data(), sizeof value);
  return value;
}

template <typename T>
nb::object Wrap(sw_device* device, sw_dtype dtype, T value) {
  Element element{};
  std::memcpy(element.data(), &value, sizeof value);
  return WrapElement(device, dtype, element);
}

Element ElementAt(const Array& array, uint64_t offset) {
  Element element{};
  const auto read = [&] {
    return sw_buffer_read(array.buffer(), offset, element.data(), ItemSize(array.dtype()));
  };
  Check(WithoutGil(read, /*release=*/false));
  return element;
}

const Array* MatchHostScalar(nb::handle value) {
  const Array* array = MatchArray(value);
  const bool matches = array != nullptr && array->role() == Role::kScalar && array->on_host() &&
                       !array->is_placeholder();
  return matches ? array : nullptr;
}

Element ValueOf(const Array& scalar) {
  const Element* held = scalar.held_value();
  return held != nullptr ? *held : ElementAt(scalar, scalar.byte_offset());
}

struct Number {
  template <typename T>
  T As() const {
    return is_float ? static_cast<T>(real) : static_cast<T>(integer);
  }
  // A Python number adapts to any dtype.
  bool AdaptsTo(sw_dtype other) const { return dtype == 0 || dtype == other; }

  sw_device* device = nullptr;  // Null for Python's and NumPy's numbers.
  sw_dtype dtype = 0;           // 0 for Python's.
  bool is_float = false;
  int64_t integer = 0;
  double real = 0;
};

bool ReadNumpyScalar(nb::handle value, Number& number) {
  number.dtype = CommonNumpyDType(value);
  if (number.dtype == 0) return false;
  number.is_float = IsInexact(number.dtype);
  if (number.is_float) {
    number.real = PyFloat_AsDouble(value.ptr());
  } else {
    number.integer = PyLong_AsLongLong(value.ptr());
  }
  if (PyErr_Occurred() != nullptr) nb::raise_python_error();
  return true;
}

[[gnu::always_inline]] inline bool ReadNumber(nb::handle value, Number& number) {
  if (PyLong_CheckExact(value.ptr())) {
    int overflow = 0;
    number.integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    return overflow == 0;
  }
  if (PyFloat_CheckExact(value.ptr())) {
    number.is_float = true;
    number.real = PyFloat_AsDouble(value.ptr());
    return true;
  }
  const Array* scalar = MatchHostScalar(value);
  if (scalar == nullptr) return ReadNumpyScalar(value, number);
  number.device = scalar->device();
  number.dtype = scalar->dtype();
  number.is_float = IsInexact(number.dtype);
  const Element element = ValueOf(*scalar);
  switch (number.dtype) {
    case SW_FLOAT64: number.real = Load<double>(element); return true;
    case SW_FLOAT32: number.real = Load<float>(element); return true;
    case SW_INT64: number.integer = Load<int64_t>(element); return true;
    case SW_INT32: number.integer = Load<int32_t>(element); return true;
    case SW_INT16: number.integer = Load<int16_t>(element); return true;
    case SW_INT8: number.integer = Load<int8_t>(element); return true;  // NOLINT(*-char-misuse)
    case SW_UINT32: number.integer = Load<uint32_t>(element); return true;
    case SW_UINT16: number.integer = Load<uint16_t>(element); return true;
    case SW_UINT8: number.integer = Load<uint8_t>(element); return true;
    default: return false;
  }
}

// Advances `element` by the item's position along an axis, if it has one.
bool StepAlong(const Array& array, int32_t axis, nb::handle item, int64_t& element) {
  Number index;
  if (!ReadNumber(item, index) || index.is_float) return false;
  if (index.device != nullptr && index.device != array.device()) return false;
  const int64_t extent = array.shape()[axis];
  if (index.integer < -extent || index.integer >= extent) return false;
  element += (index.integer < 0 ? index.integer + extent : index.integer) * array.strides()[axis];
  return true;
}

using enum ScalarOperator;

// Null for any other operator.
template <typename T>
nb::object Compare(ScalarOperator op, T a, T b, sw_device* device) {
  switch (op) {
    case kLess: return Wrap(device, SW_BOOL, a < b);
    case kLessEqual: return Wrap(device, SW_BOOL, a <= b);
    case kEqual: return Wrap(device, SW_BOOL, a == b);
    case kNotEqual: return Wrap(device, SW_BOOL, a != b);
    case kGreater: return Wrap(device, SW_BOOL, a > b);
    case kGreaterEqual: return Wrap(device, SW_BOOL, a >= b);
    default: return {};
  }
}

template <typename T>
nb::object OnFloats(ScalarOperator op, T a, T b, sw_device* device, sw_dtype dtype) {
  switch (op) {
    case kAdd: return Wrap(device, dtype, a + b);
    case kSubtract: return Wrap(device, dtype, a - b);
    case kMultiply: return Wrap(device, dtype, a * b);
    case kDivide: return Wrap(device, dtype, a / b);
    case kNegative: return Wrap(device, dtype, -a);
    case kAbs: return Wrap(device, dtype, std::abs(a));
    case kSqrt: return Wrap(device, dtype, std::sqrt(a));
    default: return Compare(op, a, b, device);
  }
}

template <typename T>
nb::object OnIntegers(ScalarOperator op, const Number& x1, const Number& x2, sw_device* device,
                      sw_dtype dtype) {
  const int64_t a = x1.integer;
  const int64_t b = x2.integer;
  if (!std::in_range<T>(a) || !std::in_range<T>(b)) return {};
  // Integers wrap around, and so are computed without a sign.
  const auto [u, v] = std::pair(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
  const auto wrap = [&](auto value) { return Wrap(device, dtype, static_cast<T>(value)); };
  const bool is_shift = v < 8 * sizeof(T);
  switch (op) {
    case kAdd: return wrap(u + v);
    case kSubtract: return wrap(u - v);
    case kMultiply: return wrap(u * v);
    case kFloorDivide: return b > 0 ? wrap((a / b) - (a % b < 0 ? 1 : 0)) : nb::object();
    case kRemainder: return b > 0 ? wrap((a % b) + (a % b < 0 ? b : 0)) : nb::object();
    case kAnd: return wrap(u & v);
    case kOr: return wrap(u | v);
    case kXor: return wrap(u ^ v);
    case kLeftShift: return is_shift ? wrap(u << v) : nb::object();
    case kRightShift: return is_shift ? wrap(a >> v) : nb::object();
    case kInvert: return wrap(~u);
    case kNegative: return wrap(0 - u);
    case kAbs: return wrap(a < 0 ? 0 - u : u);
    default: return Compare(op, a, b, device);
  }
}

nb::object OnIntegers(ScalarOperator op, const Number& a, const Number& b, sw_device* device) {
  // int64 holds every other dtype that is read here.
  const bool is_wide = a.dtype == SW_INT64 || b.dtype == SW_INT64;
  if (is_wide) return OnIntegers<int64_t>(op, a, b, device, SW_INT64);
  const sw_dtype dtype = a.dtype != 0 ? a.dtype : b.dtype;
  if (!b.AdaptsTo(dtype)) return {};
  switch (dtype) {
    case SW_INT32: return OnIntegers<int32_t>(op, a, b, device, dtype);
    case SW_INT16: return OnIntegers<int16_t>(op, a, b, device, dtype);
    case SW_INT8: return OnIntegers<int8_t>(op, a, b, device, dtype);
    case SW_UINT32: return OnIntegers<uint32_t>(op, a, b, device, dtype);
    case SW_UINT16: return OnIntegers<uint16_t>(op, a, b, device, dtype);
    default: return OnIntegers<uint8_t>(op, a, b, device, dtype);
  }
}

}  // namespace

bool LocateHostElement(const Array& array, nb::handle index, uint64_t& offset) {
  if (!array.on_host() || array.rank() == 0 || array.size() == 0 || array.is_placeholder() ||
      Tracer::Current() != nullptr) {
    return false;
  }
  const bool is_tuple = PyTuple_CheckExact(index.ptr());
  if ((is_tuple ? Py_SIZE(index.ptr()) : 1) != array.rank()) return false;
  int64_t element = 0;
  for (int32_t axis = 0; axis < array.rank(); ++axis) {
    const nb::handle item = is_tuple ? PyTuple_GetItem(index.ptr(), axis) : index;
    if (PySlice_Check(item.ptr()) || !StepAlong(array, axis, item, element)) return false;
  }
  offset = array.byte_offset() + (element * ItemSize(array.dtype()));
  return true;
}

nb::object ReadHostElement(const Array& array, uint64_t offset) {
  return WrapElement(array.device(), array.dtype(), ElementAt(array, offset));
}

bool TryWriteHostElement(const Array& array, uint64_t offset, nb::handle value) {
  const sw_dtype dtype = array.dtype();
  if (array.is_read_only() || IsFloat8(dtype)) return false;
  const Array* scalar = MatchHostScalar(value);
  const bool fits = scalar != nullptr
                        ? scalar->dtype() == dtype && scalar->device() == array.device()
                        : PyLong_CheckExact(value.ptr()) || PyFloat_CheckExact(value.ptr()) ||
                              PyBool_Check(value.ptr()) ||
                              (dtype == SW_FLOAT64 && CommonNumpyDType(value) == dtype);
  if (!fits) return false;
  const Element element = scalar != nullptr ? ValueOf(*scalar) : ElementOf(value, dtype);
  const auto write = [&] {
    return sw_buffer_write(array.buffer(), offset, element.data(), ItemSize(dtype));
  };
  Check(WithoutGil(write, /*release=*/false));
  return true;
}

nb::object JoinHostScalars(nb::handle values, std::optional<sw_dtype> dtype, sw_device* device) {
  if (!PyList_CheckExact(values.ptr()) || Tracer::Current() != nullptr) return {};
  std::vector<char> bytes;
  for (const nb::handle value : values) {
    const Array* scalar = MatchArray(value);
    if (scalar == nullptr || scalar->held_value() == nullptr) return {};
    if (!dtype) dtype = scalar->dtype();
    if (device == nullptr) device = scalar->device();
    if (scalar->dtype() != dtype || scalar->device() != device) return {};
    std::copy_n(scalar->held_value()->begin(), ItemSize(*dtype), std::back_inserter(bytes));
  }
  if (bytes.empty() || !dtype) return {};
  const int64_t count = std::ssize(bytes) / ItemSize(*dtype);
  Handle<sw_view> view;
  Check(sw_view_from_host(device, *dtype, 1, &count, bytes.data(), bytes.size(), view.out()));
  return WrapView(std::move(view));
}

nb::object ApplyToHostScalars(ScalarOperator op, nb::handle x1, nb::handle x2) {
  Number a;
  Number b;
  if (Tracer::Current() != nullptr || !ReadNumber(x1, a) || !ReadNumber(x2, b)) return {};
  sw_device* device = a.device != nullptr ? a.device : b.device;
  if (b.device != nullptr && b.device != device) return {};
  if (op == kPower) {
    // The op multiplies for a square too. Its other powers are not the C library's.
    if (b.dtype != 0 || b.is_float || b.integer != 2) return {};
    op = kMultiply;
    b = a;
  }
  if (!a.is_float && !b.is_float && op != kDivide) return OnIntegers(op, a, b, device);
  if (a.AdaptsTo(SW_FLOAT32) && b.AdaptsTo(SW_FLOAT32)) {
    return OnFloats(op, a.As<float>(), b.As<float>(), device, SW_FLOAT32);
  }
  const auto has = [&](sw_dtype dtype) { return a.dtype == dtype || b.dtype == dtype; };
  // Beside narrower integers, float32 stays as it is.
  const bool is_wide =
      has(SW_FLOAT64) || ((has(SW_INT64) || has(SW_INT32)) && IsWideEnough(device, SW_FLOAT64));
  return is_wide ? OnFloats(op, a.As<double>(), b.As<double>(), device, SW_FLOAT64) : nb::object();
}

std::optional<double> ExactFloat(nb::handle value, const Array& array) {
  constexpr int64_t kLargestExact = int64_t{1} << 24;
  Number number;
  if ((array.dtype() != SW_FLOAT64 && array.dtype() != SW_FLOAT32) || !ReadNumber(value, number) ||
      !number.AdaptsTo(array.dtype()) ||
      (number.device != nullptr && number.device != array.device())) {
    return std::nullopt;
  }
  // A conversion might change the bits of a NaN.
  const bool is_exact = number.is_float
                            ? !std::isnan(number.real)
                            : number.integer >= -kLargestExact && number.integer <= kLargestExact;
  return is_exact ? std::optional(number.As<double>()) : std::nullopt;
}

}  // namespace sw::python
