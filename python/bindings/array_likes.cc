#include "python/bindings/array_likes.h"

#include <array>
#include <string_view>
#include <vector>

#include "python/bindings/asarray.h"
#include "python/bindings/device.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

bool TakesSeveral(const sw_parameter_info& parameter) {
  return parameter.type == SW_PARAMETER_ARRAYS || parameter.type == SW_PARAMETER_INDICES;
}

// In a sequence of arrays, a number stands for an array too.
bool IsForeignItem(nb::handle item) {
  return MatchArray(item) == nullptr && (IsOperand(item) || IsArrayLike(item));
}

bool NeedsConversion(const sw_parameter_info& parameter, nb::handle value) {
  if (!value.is_valid() || MatchArray(value) != nullptr) return false;
  if (TakesOperand(parameter)) {
    return IsPlainNumber(value) ? parameter.type == SW_PARAMETER_ARRAY : IsArrayLike(value);
  }
  if (!TakesSeveral(parameter)) return false;
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) {
    return parameter.type == SW_PARAMETER_ARRAYS && IsArrayLike(value);
  }
  for (const nb::handle item : value) {
    if (IsForeignItem(item)) return true;
  }
  return false;
}

// That of the first Array that has a place, in the value or within its lists and tuples.
sw_device* DeviceOf(nb::handle value, int depth = 0) {
  if (const Array* array = MatchArray(value)) {
    return array->is_placeless() ? nullptr : array->device();
  }
  if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr())) return nullptr;
  // Going on past such a list would take exponential time if it holds itself twice.
  if (depth > SW_MAX_RANK) Raise(PyExc_ValueError, "sequences nest past rank %d", SW_MAX_RANK);
  for (const nb::handle item : value) {
    if (sw_device* device = DeviceOf(item, depth + 1)) return device;
  }
  return nullptr;
}

// Where the call runs; null for the default device.
sw_device* DeviceOfCall(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  sw_device* device = out.is_valid() ? DeviceOf(out) : nullptr;
  for (size_t i = 0; i < arguments.size() && device == nullptr; ++i) {
    const sw_parameter_info& parameter = op.parameters[i];
    if (arguments[i] == nullptr) continue;
    if (TakesOperand(parameter) || TakesSeveral(parameter)) device = DeviceOf(arguments[i]);
    if (parameter.type == SW_PARAMETER_DEVICE) device = ToDevice(arguments[i]);
  }
  return device;
}

// An array of a dtype that we lack is an argument of the wrong kind, as a string is.
template <typename Import>
nb::object Imported(const Op& op, const char* parameter, const Import& import) {
  try {
    return Converted(op.info.name, parameter, import);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_BufferError)) throw;
    Raise(PyExc_TypeError, "%s: %s: %S", op.info.name, parameter, error.value().ptr());
  }
}

nb::object AsArgument(const Op& op, const sw_parameter_info& parameter, nb::handle value,
                      sw_device* device) {
  const auto convert = [&](nb::handle item) {
    // An empty list has no dtype of its own.
    const bool is_no_index = parameter.name == std::string_view("indices") &&
                             PyList_Check(item.ptr()) && nb::len(item) == 0;
    return Imported(op, parameter.name, [&] {
      return is_no_index ? ToArray(item, device, SW_INT32) : ToArray(item, device);
    });
  };
  if (TakesOperand(parameter)) return convert(value);
  nb::list items;
  for (const nb::handle item : value) {
    items.append(IsForeignItem(item) ? convert(item) : nb::borrow(item));
  }
  return items;
}

// The memory of another library's array, for an op on `device` to write.
class ForeignDestination {
 public:
  ForeignDestination(const Op& op, const char* parameter, nb::handle value, sw_device* device) {
    if (!nb::hasattr(value, "__dlpack__")) {
      Raise(PyExc_TypeError, "%s: %s must be an array, not %S", op.info.name, parameter,
            nb::inst_name(value).ptr());
    }
    if (Tracer::Current() != nullptr) {
      Raise(PyExc_TypeError,
            "%s: a fused function cannot write to %S; make an Array of it with asarray",
            op.info.name, nb::inst_name(value).ptr());
    }
    if (device == nullptr) device = DefaultDevice();
    memory_ = Imported(op, parameter, [&] {
      return SharedArray(value, HasHostMemory(device) ? device : nullptr);
    });
    target_ = MoveToDevice(memory_, device);
  }

  // It is a copy if the op's device cannot reach the memory.
  nb::handle target() const { return target_; }

  void WriteBack() const {
    if (target_.is(memory_)) return;
    const nb::object values = MoveToDevice(target_, Unwrap(memory_).device());
    CallOp(FindOp("copy"), std::array{values.ptr()}, memory_);
  }

 private:
  nb::object memory_;
  nb::object target_;
};

}  // namespace

bool HasArrayLikes(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (NeedsConversion(op.parameters[i], arguments[i])) return true;
  }
  return out.is_valid() && MatchArray(out) == nullptr;
}

nb::object CallWithArrayLikes(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  sw_device* device = DeviceOfCall(op, arguments, out);
  std::vector<PyObject*> values(arguments.begin(), arguments.end());
  if (out.is_valid() && MatchArray(out) == nullptr) {
    const ForeignDestination destination(op, "out", out, device);
    CallOp(op, values, destination.target());
    destination.WriteBack();
    return nb::borrow(out);
  }
  if (op.is_in_place && NeedsConversion(op.parameters[0], values[0])) {
    const ForeignDestination destination(op, op.parameters[0].name, values[0], device);
    values[0] = destination.target().ptr();
    CallOp(op, values);
    destination.WriteBack();
    return nb::borrow(arguments[0]);
  }
  std::vector<nb::object> converted;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!NeedsConversion(op.parameters[i], values[i])) continue;
    values[i] = converted.emplace_back(AsArgument(op, op.parameters[i], values[i], device)).ptr();
  }
  return CallOp(op, values, out);
}

}  // namespace sw::python
