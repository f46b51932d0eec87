#include "python/bindings/asarray.h"

#include <nanobind/stl/optional.h>

#include <array>
#include <optional>

#include "python/bindings/array.h"
#include "python/bindings/buffer_protocol.h"
#include "python/bindings/call.h"
#include "python/bindings/device.h"
#include "python/bindings/dlpack.h"
#include "python/bindings/dtype.h"
#include "python/bindings/sequence.h"

namespace sw::python {
namespace {

bool HasBuffer(nb::handle value) { return PyObject_CheckBuffer(value.ptr()) != 0; }

nb::object Import(nb::handle value, sw_device* device, std::optional<bool> copy) {
  if (IsNumpyScalar(value)) {
    // Its memory is immutable, and nobody means to share that.
    return ImportBuffer(value, device, CopyFlags(copy.value_or(true)));
  }
  if (nb::hasattr(value, "__dlpack__")) {
    try {
      return ImportDLPack(value, device, copy);
    } catch (const nb::python_error& error) {
      // The buffer protocol can describe more: a field of a record array, for one.
      if (!error.matches(PyExc_BufferError) || !HasBuffer(value)) throw;
    }
  }
  return ImportBuffer(value, device, CopyFlags(copy));
}

nb::object ImportAs(nb::handle value, sw_dtype dtype, sw_device* device, std::optional<bool> copy) {
  // Casting comes before a move to a GPU, which may lack the original dtype.
  const bool moves = device != nullptr && !HasHostMemory(device) && copy != false;
  const nb::object source =
      Import(value, moves ? nullptr : device, copy == false ? copy : std::nullopt);
  if (Unwrap(source).dtype() == dtype) return ImportDLPack(source, device, copy);
  if (copy == false) {
    Raise(PyExc_BufferError, "converting %s to %s needs a copy", DTypeName(Unwrap(source).dtype()),
          DTypeName(dtype));
  }
  const nb::object cast =
      CallOp(FindOp("astype"), std::array{source.ptr(), WrapDType(dtype).ptr()});
  return device != nullptr ? MoveToDevice(cast, device) : cast;
}

nb::object AsArray(nb::handle value, nb::handle dtype, nb::handle device,
                   std::optional<bool> copy) {
  if (const Array* array = MatchArray(value); array != nullptr && array->is_number()) {
    return AsArray(WithOwnDType(value), dtype, device, std::nullopt);
  }
  sw_device* target = ToDevice(device);
  const std::optional<sw_dtype> wanted =
      dtype.is_none() ? std::nullopt : std::optional(ToDType(dtype));
  if (!HasBuffer(value) && !nb::hasattr(value, "__dlpack__")) {
    if (copy == false) Raise(PyExc_ValueError, "asarray: Python numbers need a copy");
    return ArrayOfNumbers(value, wanted, target != nullptr ? target : DefaultDevice());
  }
  // Unlike from_dlpack, this is a creation function: it honours the default device.
  if (target == nullptr && MatchArray(value) == nullptr && copy != false) target = DefaultDevice();
  try {
    return wanted ? ImportAs(value, *wanted, target, copy) : Import(value, target, copy);
  } catch (const nb::python_error& error) {
    if (copy != false || !error.matches(PyExc_BufferError)) throw;
    Raise(PyExc_ValueError, "asarray: %S", error.value().ptr());
  }
}

}  // namespace

void BindAsArray(nb::module_& module) {
  using nb::arg;
  module.def("asarray", AsArray, arg("obj").none(), arg("dtype") = nb::none(),
             arg("device") = nb::none(), arg("copy") = nb::none(),
             "An array of a number, nested sequences, a DLPack producer or a buffer. Memory is "
             "shared where it can be, unless `copy` says otherwise.");
}

}  // namespace sw::python
