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
#include "python/bindings/host_scalars.h"
#include "python/bindings/list.h"
#include "python/bindings/sequence.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

bool HasBuffer(nb::handle value) { return PyObject_CheckBuffer(value.ptr()) != 0; }

nb::object Import(nb::handle value, sw_device* device, std::optional<bool> copy) {
  if (MatchArray(value) != nullptr) return ImportDLPack(value, device, copy);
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

// Where it lies, or else in host memory, which any producer can give.
nb::object ImportAnywhere(nb::handle value) {
  try {
    return Import(value, nullptr, std::nullopt);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
  }
  return Import(value, ToDevice(nb::str("local-task")), std::nullopt);
}

nb::object ImportAs(nb::handle value, sw_dtype dtype, sw_device* device, std::optional<bool> copy) {
  // Casting comes before a move to a GPU, which may lack the original dtype.
  const bool moves = device != nullptr && !HasHostMemory(device) && copy != false;
  const nb::object source =
      moves ? ImportAnywhere(value) : Import(value, device, copy == false ? copy : std::nullopt);
  if (Unwrap(source).dtype() == dtype) return ImportDLPack(source, device, copy);
  if (copy == false) {
    Raise(PyExc_BufferError, "converting %s to %s needs a copy", DTypeName(Unwrap(source).dtype()),
          DTypeName(dtype));
  }
  const nb::object cast =
      CallOp(FindOp("astype"), std::array{source.ptr(), WrapDType(dtype).ptr()});
  return device != nullptr ? MoveToDevice(cast, device) : cast;
}

// That of the first Array within nested lists and tuples; null if there is none.
sw_device* DeviceWithin(nb::handle value, int depth) {
  if (const Array* array = MatchArray(value)) return array->device();
  if (depth == SW_MAX_RANK || (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))) {
    return nullptr;
  }
  for (const nb::handle item : value) {
    if (sw_device* device = DeviceWithin(item, depth + 1)) return device;
  }
  return nullptr;
}

// The keywords of asarray, and how deep within its argument a value lies.
struct Request {
  std::optional<sw_dtype> dtype;
  sw_device* device = nullptr;
  std::optional<bool> copy;
  int depth = 0;
};

nb::object Convert(nb::handle value, Request request);

nb::object Stack(nb::handle sequence, Request request) {
  if (request.depth == SW_MAX_RANK) {
    Raise(PyExc_ValueError, "sequences nest past rank %d", SW_MAX_RANK);
  }
  if (nb::object joined = JoinHostScalars(sequence, request.dtype, request.device)) return joined;
  // Arrays move only to a device that the caller has named.
  sw_device* device = request.device != nullptr ? request.device : DeviceWithin(sequence, 0);
  nb::list items;
  for (const nb::handle item : sequence) {
    const bool stays = request.device == nullptr && DeviceWithin(item, 0) != nullptr;
    items.append(
        Convert(item, {request.dtype, stays ? nullptr : device, std::nullopt, request.depth + 1}));
  }
  return CallOp(FindOp("stack"), std::array{items.ptr()});
}

sw_device* OrDefault(sw_device* device) {
  if (device != nullptr) return device;
  if (Tracer* tracer = Tracer::Current()) tracer->NoteDefaultDevice();
  return DefaultDevice();
}

// A float stays an input of the trace, unless the conversion depends on its value.
nb::object ConvertTracedNumber(nb::handle number, const Request& request) {
  if (request.dtype && !IsInexact(*request.dtype)) return Convert(WithoutStandIn(number), request);
  const nb::object dtype =
      request.dtype ? WrapDType(*request.dtype) : nb::getattr(number, "dtype", nb::none());
  const nb::object device = nb::cast(Device{OrDefault(request.device)});
  return CallOp(FindOp("full"),
                std::array{nb::tuple().ptr(), number.ptr(), dtype.ptr(), device.ptr()});
}

nb::object ConvertNumbers(nb::handle value, const Request& request) {
  if (request.copy == false) Raise(PyExc_ValueError, "asarray: numbers and sequences need a copy");
  if (IsTracedNumber(value)) return ConvertTracedNumber(value, request);
  sw_device* device = OrDefault(request.device);
  Tracer* tracer = Tracer::Current();
  nb::object array;
  {
    const Tracer::Pause pause(tracer != nullptr && !tracer->MayRunOn(device));
    array = ArrayOfNumbers(value, request.dtype, device);
  }
  if (!array.is_valid()) return Stack(value, request);
  if (tracer != nullptr)
    tracer->NoteConstant(Unwrap(array).size() * ItemSize(Unwrap(array).dtype()));
  return array;
}

bool LendsMemory(nb::handle value) { return HasBuffer(value) || nb::hasattr(value, "__dlpack__"); }

// For an object whose only protocol is __array__.
nb::object ConvertThroughNumpy(nb::handle value, const Request& request) {
  const nb::object method = value.attr("__array__");
  const nb::object array = request.copy == false ? method(nb::arg("copy") = false) : method();
  if (!LendsMemory(array)) {
    Raise(PyExc_TypeError, "the __array__ of %S gave no array", nb::inst_name(value).ptr());
  }
  return Convert(array, request);
}

nb::object Convert(nb::handle value, Request request) {
  if (IsPlainNumber(value) || IsTracedNumber(value)) return ConvertNumbers(value, request);
  if (!LendsMemory(value)) {
    return nb::hasattr(value, "__array__") ? ConvertThroughNumpy(value, request)
                                           : ConvertNumbers(value, request);
  }
  auto [wanted, target, copy, depth] = request;
  const Array* array = MatchArray(value);
  if (array != nullptr && array->is_scalar() && copy != false && depth == 0) {
    return Detached(Convert(value, {wanted, target, std::nullopt, 1}));
  }
  if (array == nullptr) {
    // Unlike from_dlpack, this is a creation function: it honours the default device.
    if (copy != false) target = OrDefault(target);
    if (Tracer* tracer = Tracer::Current()) {
      return tracer->Convert(/*is_dlpack=*/false, value, wanted, target, copy);
    }
  }
  try {
    return wanted ? ImportAs(value, *wanted, target, copy) : Import(value, target, copy);
  } catch (const nb::python_error& error) {
    if (copy != false || !error.matches(PyExc_BufferError)) throw;
    Raise(PyExc_ValueError, "asarray: %S", error.value().ptr());
  }
}

nb::object AsArray(nb::handle value, nb::handle dtype, nb::handle device,
                   std::optional<bool> copy) {
  return Convert(value, {dtype.is_none() ? std::nullopt : std::optional(ToDType(dtype)),
                         ToDevice(device), copy});
}

}  // namespace

bool IsArrayLike(nb::handle value) {
  if (IsOperand(value) || value.is_none() || value.is_type()) return false;
  if (PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr())) return false;
  return PySequence_Check(value.ptr()) != 0 || LendsMemory(value) ||
         nb::hasattr(value, "__array__");
}

nb::object SharedArray(nb::handle value, sw_device* device) {
  return Convert(value, {.device = device, .copy = false});
}

nb::object ToArray(nb::handle value, sw_device* device, std::optional<sw_dtype> dtype) {
  // The caller uses it at once, so a trace need not follow later changes of shared memory.
  const bool copies = Tracer::Current() != nullptr && MatchArray(value) == nullptr;
  return Convert(
      value,
      {.dtype = dtype, .device = device, .copy = copies ? std::optional(true) : std::nullopt});
}

void BindAsArray(nb::module_& module) {
  using nb::arg;
  module.def("_scalar", [](nb::handle number, nb::handle dtype) {
    const Tracer* tracer = Tracer::Current();
    const Array* array = MatchArray(number);
    const Tracer::Pause pause(tracer != nullptr && !IsTracedNumber(number) &&
                              (array == nullptr || tracer->IsConstant(*array)));
    return Retyped(number, ToDType(dtype));
  });
  module.def("_asarray", AsArray, arg("obj").none(), arg("dtype").none(), arg("device").none(),
             arg("copy").none());
}

}  // namespace sw::python
