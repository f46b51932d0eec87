#include "python/bindings/host_scalars.h"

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
  bool AdaptsTo(sw_dtype other) const { return device == nullptr || dtype == other; }

  sw_device* device = nullptr;  // Null for a Python number, which has no dtype either.
  sw_dtype dtype = 0;
  bool is_float = false;
  int64_t integer = 0;
  double real = 0;
};

bool ReadNumber(nb::handle value, Number& number) {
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
  if (scalar == nullptr) return false;
  number.device = scalar->device();
  number.dtype = scalar->dtype();
  number.is_float = IsInexact(number.dtype);
  switch (number.dtype) {
    case SW_FLOAT64: number.real = Load<double>(ValueOf(*scalar)); return true;
    case SW_FLOAT32: number.real = Load<float>(ValueOf(*scalar)); return true;
    case SW_INT64: number.integer = Load<int64_t>(ValueOf(*scalar)); return true;
    case SW_INT32: number.integer = Load<int32_t>(ValueOf(*scalar)); return true;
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

// Integers wrap around, and so are computed in the unsigned type `Wrapping`.
template <typename T, typename Wrapping = T>
nb::object Compute(ScalarOperator op, const Number& x1, const Number& x2, sw_device* device,
                   sw_dtype dtype) {
  const T a = x1.As<T>();
  const T b = x2.As<T>();
  const auto [u, v] = std::pair(static_cast<Wrapping>(a), static_cast<Wrapping>(b));
  switch (op) {
    case ScalarOperator::kAdd: return Wrap(device, dtype, u + v);
    case ScalarOperator::kSubtract: return Wrap(device, dtype, u - v);
    case ScalarOperator::kMultiply: return Wrap(device, dtype, u * v);
    case ScalarOperator::kDivide: return Wrap(device, dtype, u / v);
    case ScalarOperator::kLess: return Wrap(device, SW_BOOL, a < b);
    case ScalarOperator::kLessEqual: return Wrap(device, SW_BOOL, a <= b);
    case ScalarOperator::kEqual: return Wrap(device, SW_BOOL, a == b);
    case ScalarOperator::kNotEqual: return Wrap(device, SW_BOOL, a != b);
    case ScalarOperator::kGreater: return Wrap(device, SW_BOOL, a > b);
    default: return Wrap(device, SW_BOOL, a >= b);
  }
}

}  // namespace

std::optional<uint64_t> LocateHostElement(const Array& array, nb::handle index) {
  if (PySlice_Check(index.ptr()) || !array.on_host() || array.rank() == 0 || array.size() == 0 ||
      array.is_placeholder() || Tracer::Current() != nullptr) {
    return std::nullopt;
  }
  const bool is_tuple = PyTuple_CheckExact(index.ptr());
  if ((is_tuple ? Py_SIZE(index.ptr()) : 1) != array.rank()) return std::nullopt;
  int64_t element = 0;
  for (int32_t axis = 0; axis < array.rank(); ++axis) {
    const nb::handle item = is_tuple ? PyTuple_GetItem(index.ptr(), axis) : index;
    if (!StepAlong(array, axis, item, element)) return std::nullopt;
  }
  return array.byte_offset() + (element * ItemSize(array.dtype()));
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
                              PyBool_Check(value.ptr());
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
  const auto both_adapt_to = [&](sw_dtype dtype) { return a.AdaptsTo(dtype) && b.AdaptsTo(dtype); };
  if (both_adapt_to(SW_FLOAT32)) return Compute<float>(op, a, b, device, SW_FLOAT32);
  if (a.is_float || b.is_float || op == ScalarOperator::kDivide) {
    const bool is_wide =
        a.dtype == SW_FLOAT64 || b.dtype == SW_FLOAT64 || IsWideEnough(device, SW_FLOAT64);
    return is_wide ? Compute<double>(op, a, b, device, SW_FLOAT64) : nb::object();
  }
  if (!both_adapt_to(SW_INT32)) return Compute<int64_t, uint64_t>(op, a, b, device, SW_INT64);
  if (!std::in_range<int32_t>(a.integer) || !std::in_range<int32_t>(b.integer)) return {};
  return Compute<int32_t, uint32_t>(op, a, b, device, SW_INT32);
}

}  // namespace sw::python
