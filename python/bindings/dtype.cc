#include "python/bindings/dtype.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "python/bindings/constructor.h"

namespace sw::python {
namespace {

struct DType {
  sw_dtype value;
};

constexpr auto kDTypes = std::to_array<sw_dtype>({SW_BOOL,          SW_INT8,
                                                  SW_INT16,         SW_INT32,
                                                  SW_INT64,         SW_UINT8,
                                                  SW_UINT16,        SW_UINT32,
                                                  SW_UINT64,        SW_FLOAT16,
                                                  SW_FLOAT32,       SW_BFLOAT16,
                                                  SW_FLOAT64,       SW_COMPLEX64,
                                                  SW_COMPLEX128,    SW_FLOAT8_E3M4,
                                                  SW_FLOAT8_E4M3,   SW_FLOAT8_E4M3B11FNUZ,
                                                  SW_FLOAT8_E4M3FN, SW_FLOAT8_E4M3FNUZ,
                                                  SW_FLOAT8_E5M2,   SW_FLOAT8_E5M2FNUZ,
                                                  SW_FLOAT8_E8M0FNU});
std::array<PyObject*, kDTypes.size()> dtype_objects;

// NumPy's other words for each dtype: its code, its letters and its names from C and Python.
constexpr auto kSpellings = std::to_array<std::pair<sw_dtype, std::string_view>>({
    {SW_BOOL, " b1 ? bool_ "},
    {SW_INT8, " i1 b byte "},
    {SW_INT16, " i2 h short "},
    {SW_INT32, " i4 i intc "},
    {SW_INT64, " i8 l q n p int int_ intp long longlong "},
    {SW_UINT8, " u1 B ubyte "},
    {SW_UINT16, " u2 H ushort "},
    {SW_UINT32, " u4 I uintc "},
    {SW_UINT64, " u8 L Q N P uint uintp ulong ulonglong "},
    {SW_FLOAT16, " f2 e half "},
    {SW_FLOAT32, " f4 f single "},
    {SW_FLOAT64, " f8 d float double "},
    {SW_COMPLEX64, " c8 F csingle "},
    {SW_COMPLEX128, " c16 D complex cdouble "},
});

sw_dtype ParseName(nb::handle name) {
  if (const std::optional<sw_dtype> spelled = MatchNumpySpelling(ToUtf8(name))) return *spelled;
  sw_dtype dtype = 0;
  if (sw_status* status = sw_dtype_parse(ToUtf8(name), &dtype)) {
    RaiseStatus(status, PyExc_TypeError);
  }
  return dtype;
}

std::optional<sw_dtype> MatchNumpyDType(nb::handle value) {
  const nb::object numpy_dtype = LoadedNumpy("dtype");
  if (!numpy_dtype.is_valid()) return std::nullopt;
  const bool is_scalar_type =
      value.is_type() && PyObject_IsSubclass(value.ptr(), LoadedNumpy("generic").ptr()) == 1;
  if (!is_scalar_type && !nb::isinstance(value, numpy_dtype)) return std::nullopt;
  // Unlike its name, a dtype's str shows a foreign byte order, which is then refused.
  return ParseName(nb::str(numpy_dtype(value)));
}

nb::object Equals(const DType& self, nb::handle other) {
  try {
    return nb::bool_(self.value == ToDType(other));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return nb::not_implemented();
  }
}

}  // namespace

nb::object WrapDType(sw_dtype dtype) {
  return nb::borrow(dtype_objects.at(std::ranges::find(kDTypes, dtype) - kDTypes.begin()));
}

std::optional<sw_dtype> MatchNumpySpelling(std::string_view text) {
  const bool is_big_endian = text.starts_with('>');
  if (text.find_first_of("<>=|") == 0) text.remove_prefix(1);
  if (text.find(' ') != std::string_view::npos) return std::nullopt;
  const std::string word = " " + std::string(text) + " ";
  for (const auto& [dtype, words] : kSpellings) {
    if (words.find(word) == std::string_view::npos) continue;
    return is_big_endian && ItemSize(dtype) > 1 ? std::nullopt : std::optional(dtype);
  }
  return std::nullopt;
}

std::optional<sw_dtype> MatchDType(nb::handle value) {
  if (nb::isinstance<DType>(value)) return nb::cast<const DType&>(value).value;
  if (value.is(nb::handle(&PyBool_Type))) return SW_BOOL;
  if (value.is(nb::handle(&PyLong_Type))) return SW_INT64;
  if (value.is(nb::handle(&PyFloat_Type))) return SW_FLOAT64;
  if (value.is(nb::handle(&PyComplex_Type))) return SW_COMPLEX128;
  return MatchNumpyDType(value);
}

sw_dtype ToDType(nb::handle value) {
  if (nb::isinstance<nb::str>(value)) return ParseName(value);
  if (const std::optional<sw_dtype> dtype = MatchDType(value)) return *dtype;
  Raise(PyExc_TypeError, "%R is not a dtype", value.ptr());
}

const char* DTypeName(sw_dtype dtype) {
  const char* name = nullptr;
  Check(sw_dtype_name(dtype, &name));
  return name;
}

bool IsWideEnough(sw_device* device, sw_dtype dtype) {
  if (ItemSize(dtype) < (IsComplex(dtype) ? 16 : 8)) return true;
  // A query gathers all of a device's properties. Guarded by the GIL.
  static auto* answers = new std::map<std::pair<const sw_device*, bool>, bool>;
  const std::pair<const sw_device*, bool> question(device, IsIntegral(dtype));
  if (const auto found = answers->find(question); found != answers->end()) return found->second;
  int64_t is_wide = 0;
  Check(sw_device_query(device, IsIntegral(dtype) ? "int64" : "float64", &is_wide));
  if (device != nullptr) answers->emplace(question, is_wide != 0);
  return is_wide != 0;
}

nb::object ToNumpyDType(sw_dtype dtype) {
  try {
    if (NumpyLacks(dtype)) nb::module_::import_("ml_dtypes");
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    Raise(PyExc_TypeError,
          "NumPy has %s only with the package ml_dtypes; install that, or use astype",
          DTypeName(dtype));
  }
  return nb::module_::import_("numpy").attr("dtype")(DTypeName(dtype));
}

void BindDType(nb::module_& module) {
  const auto name = [](const DType& self) { return DTypeName(self.value); };
  std::vector<PyType_Slot> slots = ConstructorSlots();
  slots.push_back({});
  nb::class_<DType>(module, "DType", nb::is_final(), nb::type_slots(slots.data()),
                    "The type of an array's elements.")
      .def_static(
          "_construct",
          [](nb::handle dtype) { return WrapDType(dtype.is_none() ? SW_FLOAT64 : ToDType(dtype)); },
          nb::arg("dtype").none())
      .def_prop_ro("name", name)
      .def_prop_ro("itemsize", [](const DType& self) { return ItemSize(self.value); })
      .def_prop_ro("__numpy_dtype__", [](const DType& self) { return ToNumpyDType(self.value); })
      .def("__eq__", Equals, nb::arg("other").none())
      .def("__hash__", [](const DType& self) { return nb::hash(nb::str(DTypeName(self.value))); })
      .def("__reduce__", name)
      .def("__str__", name)
      .def("__repr__", [](const DType& self) {
        return nb::str("stridewise.{}").format(DTypeName(self.value));
      });
  for (size_t i = 0; i < kDTypes.size(); ++i) {
    dtype_objects[i] = nb::cast(DType{kDTypes[i]}).release().ptr();
    module.attr(DTypeName(kDTypes[i])) = nb::handle(dtype_objects[i]);
  }
}

}  // namespace sw::python
