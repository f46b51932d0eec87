#include "python/bindings/elements.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "python/bindings/call.h"
#include "python/bindings/dtype.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

template <typename T>
T Load(const char* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

double DecodeFloat16(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31) {
    magnitude = fraction == 0 ? std::numeric_limits<double>::infinity()
                              : std::numeric_limits<double>::quiet_NaN();
  }
  return (bits >> 15) != 0 ? -magnitude : magnitude;
}

nb::object Decode(sw_dtype dtype, const char* data) {
  switch (dtype) {
    case SW_BOOL: return nb::bool_(*data != 0);
    case SW_INT8: return nb::int_(Load<int8_t>(data));
    case SW_INT16: return nb::int_(Load<int16_t>(data));
    case SW_INT32: return nb::int_(Load<int32_t>(data));
    case SW_INT64: return nb::int_(Load<int64_t>(data));
    case SW_UINT8: return nb::int_(Load<uint8_t>(data));
    case SW_UINT16: return nb::int_(Load<uint16_t>(data));
    case SW_UINT32: return nb::int_(Load<uint32_t>(data));
    case SW_UINT64: return nb::int_(Load<uint64_t>(data));
    case SW_FLOAT16: return nb::float_(DecodeFloat16(Load<uint16_t>(data)));
    case SW_BFLOAT16: return nb::float_(std::bit_cast<float>(uint32_t{Load<uint16_t>(data)} << 16));
    case SW_FLOAT32: return nb::float_(Load<float>(data));
    case SW_FLOAT64: return nb::float_(Load<double>(data));
    case SW_COMPLEX64: return Own(PyComplex_FromDoubles(Load<float>(data), Load<float>(data + 4)));
    case SW_COMPLEX128:
      return Own(PyComplex_FromDoubles(Load<double>(data), Load<double>(data + 8)));
    default: Raise(PyExc_TypeError, "%s has no Python value", DTypeName(dtype));
  }
}

// Nested lists of the elements from `data` on, which it advances.
nb::object Nest(sw_dtype dtype, std::span<const int64_t> shape, const char*& data) {
  if (shape.empty()) return Decode(dtype, std::exchange(data, data + ItemSize(dtype)));
  nb::object list = Own(PyList_New(shape[0]));
  for (int64_t i = 0; i < shape[0]; ++i) {
    PyList_SetItem(list.ptr(), i, Nest(dtype, shape.subspan(1), data).release().ptr());
  }
  return list;
}

nb::object ToBytes(const Array& array) {
  sw_view* view = array.view();
  if (array.is_placeholder()) Check(sw_view_read(view, nullptr, 0));  // It says why not.
  if (array.size() > PY_SSIZE_T_MAX / ItemSize(array.dtype())) throw std::bad_alloc();
  const int64_t size = array.size() * ItemSize(array.dtype());
  nb::object bytes = Own(PyBytes_FromStringAndSize(nullptr, size));
  char* data = PyBytes_AsString(bytes.ptr());
  Check(WithoutGil([&] { return sw_view_read(view, data, size); }, !array.is_brief()));
  return bytes;
}

nb::object Read(const Array& array, std::span<const int64_t> shape) {
  if (IsFloat8(array.dtype())) {
    const nb::object wide =
        CallOp(FindOp("astype"), std::array{ObjectOf(array).ptr(), WrapDType(SW_FLOAT32).ptr()});
    return Read(Unwrap(wide), shape);
  }
  // A scalar made of constant numbers is known while tracing. A trace refuses any other read.
  const Tracer* tracer = Tracer::Current();
  const Tracer::Pause pause(tracer != nullptr && array.is_placeless() && tracer->IsConstant(array));
  if (array.held_value() != nullptr && Tracer::Current() == nullptr) {
    return Decode(array.dtype(), array.held_value()->data());
  }
  const nb::object bytes = ToBytes(array);
  const char* next = PyBytes_AsString(bytes.ptr());
  return Nest(array.dtype(), shape, next);
}

nb::object Item(const Array& self) {
  if (self.size() != 1 && !self.has_unknown_extent()) {
    Raise(PyExc_ValueError, "an array of %lld elements has no single value",
          static_cast<long long>(self.size()));
  }
  return Read(self, {});
}

nb::object Scalar(const Array& self) {
  if (self.rank() != 0) {
    Raise(PyExc_TypeError, "only an array of rank 0 converts to a number, not one of rank %d",
          self.rank());
  }
  return Item(self);
}

nb::object Index(const Array& self) {
  if (!IsIntegral(self.dtype())) {
    Raise(PyExc_TypeError, "an array of %s is not an integer", DTypeName(self.dtype()));
  }
  return Scalar(self);
}

int ToBool(PyObject* self) {
  const Element* held = Unwrap(self).held_value();
  if (held != nullptr && Unwrap(self).dtype() == SW_BOOL && Tracer::Current() == nullptr) {
    return held->front() != 0 ? 1 : 0;
  }
  const nb::object item = nb::steal(Guarded([&] { return Item(Unwrap(self)); }));
  return item.is_valid() ? PyObject_IsTrue(item.ptr()) : -1;
}

PyObject* ToFloat(PyObject* self) {
  return Guarded([&] { return nb::float_(Scalar(Unwrap(self))); });
}

PyObject* ToInt(PyObject* self) {
  return Guarded([&] { return Own(PyNumber_Long(Scalar(Unwrap(self)).ptr())); });
}

PyObject* ToIndex(PyObject* self) {
  return Guarded([&] { return Index(Unwrap(self)); });
}

}  // namespace

void AddElementSlots(std::vector<PyType_Slot>& slots) {
  slots.insert(slots.end(), {Slot(Py_nb_bool, ToBool), Slot(Py_nb_float, ToFloat),
                             Slot(Py_nb_int, ToInt), Slot(Py_nb_index, ToIndex)});
}

void BindElements(ArrayClass& type) {
  type.def(
          "tolist", [](const Array& self) { return Read(self, self.shape()); },
          "The elements as nested lists of Python numbers.")
      .def("tobytes", ToBytes, "The elements' bytes, in row-major order.")
      .def("item", Item, "The only element, as a Python number.")
      .def("__complex__",
           [](const Array& self) { return nb::handle(&PyComplex_Type)(Scalar(self)); });
}

}  // namespace sw::python
