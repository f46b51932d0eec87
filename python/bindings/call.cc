#include "python/bindings/call.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "python/bindings/array.h"
#include "python/bindings/buffer_protocol.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/list.h"

namespace sw::python {
namespace {

// Bounds the elements that an op touches, to tell whether to release the GIL for it.
class WorkEstimate {
 public:
  void Add(const Array& array) {
    on_host_ = on_host_ && array.on_host();
    // Different shapes may broadcast against each other.
    if (last_ == nullptr || !std::ranges::equal(last_->shape(), array.shape())) {
      elements_ *= static_cast<double>(std::max<int64_t>(array.size(), 1));
    }
    last_ = &array;
  }
  // An op without arrays makes one, of any size.
  bool is_brief() const { return last_ != nullptr && on_host_ && elements_ <= kBriefElements; }

 private:
  const Array* last_ = nullptr;
  double elements_ = 1;
  bool on_host_ = true;
};

// Fills the argument list of one call.
class Arguments {
 public:
  Arguments(const Op& op, std::span<PyObject* const> values, nb::handle out)
      : op_(op), values_(values), out_(out) {
    for (size_t i = 0; i < values.size(); ++i) Append(op.parameters[i], values[i]);
  }

  const sw_list* list() const { return list_.get(); }
  WorkEstimate& work() { return work_; }

 private:
  void Append(const sw_parameter_info& parameter, nb::handle value) {
    if (!value.is_valid() || (value.is_none() && parameter.default_value != nullptr)) {
      Check(sw_list_set_object(list_.get(), SW_APPEND, nullptr));
      return;
    }
    switch (parameter.type) {
      case SW_PARAMETER_BOOL: AppendBool(parameter, value); break;
      case SW_PARAMETER_INTEGERS: AppendIntegers(parameter, value); break;
      case SW_PARAMETER_DTYPE:
        Check(sw_list_set_dtype(list_.get(), SW_APPEND, ToDType(value)));
        break;
      case SW_PARAMETER_DEVICE:
        Check(sw_list_set_object(list_.get(), SW_APPEND, ToDevice(value)));
        break;
      default: AppendOperand(parameter, value);
    }
  }

  void AppendBool(const sw_parameter_info& parameter, nb::handle value) {
    if (!PyLong_Check(value.ptr()) && !IsNumpyScalar(value)) Refuse(parameter, value, "a bool");
    Check(sw_list_set_bool(list_.get(), SW_APPEND, nb::bool_(value) ? 1 : 0));
  }

  void AppendIntegers(const sw_parameter_info& parameter, nb::handle value) {
    const bool is_sequence = PySequence_Check(value.ptr()) != 0;
    if (!is_sequence && PyIndex_Check(value.ptr()) != 0) {
      Check(sw_list_set_int64(list_.get(), SW_APPEND, ToInt64(value)));
      return;
    }
    if (!is_sequence || nb::isinstance<nb::str>(value)) {
      Refuse(parameter, value, "an integer or a sequence of them");
    }
    Handle<sw_list> integers;
    Check(sw_list_create(integers.out()));
    for (const nb::handle item : value) {
      if (PyIndex_Check(item.ptr()) == 0) Refuse(parameter, item, "made of integers");
      Check(sw_list_set_int64(integers.get(), SW_APPEND, ToInt64(item)));
    }
    Check(sw_list_set_object(list_.get(), SW_APPEND, integers.get()));
  }

  void AppendOperand(const sw_parameter_info& parameter, nb::handle value) {
    if (const Array* array = MatchArray(value)) {
      work_.Add(*array);
      Check(sw_list_set_object(list_.get(), SW_APPEND, array->view()));
    } else if (PyLong_CheckExact(value.ptr()) && !FitsSlot(value) && HasFloatArray()) {
      SetNumber(list_.get(), SW_APPEND, nb::float_(value));
    } else if (!IsPlainNumber(value) && IsNumpyScalar(value)) {
      // As in NumPy, these keep their dtypes.
      const nb::object scalar = ImportBuffer(value, TargetDevice(), SW_DLPACK_COPY_ALWAYS);
      Check(sw_list_set_object(list_.get(), SW_APPEND, Unwrap(scalar).view()));
    } else if (!SetNumber(list_.get(), SW_APPEND, value)) {
      Refuse(parameter, value,
             parameter.type == SW_PARAMETER_ARRAY ? "an Array (see asarray)"
                                                  : "a number or an Array (see asarray)");
    }
  }

  bool HasFloatArray() const {
    return std::ranges::any_of(values_, [](PyObject* value) {
      const Array* array = value != nullptr ? MatchArray(value) : nullptr;
      return array != nullptr && SW_DTYPE_CODE(array->dtype()) == SW_DTYPE_CODE(SW_FLOAT32);
    });
  }

  // Where the call runs; null for the default device.
  sw_device* TargetDevice() const {
    if (out_.is_valid()) return Unwrap(out_).device();
    for (size_t i = 0; i < values_.size(); ++i) {
      if (values_[i] == nullptr) continue;
      if (const Array* array = MatchArray(values_[i])) return array->device();
      if (op_.parameters[i].type == SW_PARAMETER_DEVICE) return ToDevice(values_[i]);
    }
    return nullptr;
  }

  [[noreturn]] void Refuse(const sw_parameter_info& parameter, nb::handle value,
                           const char* wanted) const {
    Raise(PyExc_TypeError, "%s: %s must be %s, not %S", op_.info.name, parameter.name, wanted,
          nb::inst_name(value).ptr());
  }

  const Op& op_;
  std::span<PyObject* const> values_;
  nb::handle out_;
  ScratchList list_;
  WorkEstimate work_;
};

Op DescribeOp(const char* name) {
  Op op;
  Check(sw_op_find(name, op.function.out()));
  Check(sw_function_describe(op.function.get(), &op.info));
  op.parameters.resize(op.info.parameter_count, {sizeof(sw_parameter_info)});
  for (int32_t i = 0; i < op.info.parameter_count; ++i) {
    Check(sw_function_parameter(op.function.get(), i, &op.parameters[i]));
  }
  return op;
}

void Run(const Op& op, Arguments& arguments, const sw_list* destinations, sw_list* results) {
  Check(WithoutGil(
      [&] {
        return sw_function_call(op.function.get(), nullptr, arguments.list(), destinations,
                                results);
      },
      !arguments.work().is_brief()));
}

}  // namespace

const Op& FindOp(const char* name) {
  static auto* ops = new std::map<std::string, Op>;
  auto found = ops->find(name);
  if (found == ops->end()) found = ops->emplace(name, DescribeOp(name)).first;
  return found->second;
}

bool IsOperand(nb::handle value) {
  return MatchArray(value) != nullptr || PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()) ||
         PyComplex_Check(value.ptr()) || IsNumpyScalar(value);
}

nb::object WithOwnDType(nb::handle array) {
  if (!Unwrap(array).is_number()) return nb::borrow(array);
  return CallOp(FindOp("copy"), std::array{array.ptr()});
}

nb::object CallOp(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  if (out.is_valid() && MatchArray(out) == nullptr) {
    Raise(PyExc_TypeError, "%s: out must be an Array, not %S", op.info.name,
          nb::inst_name(out).ptr());
  }
  Arguments converted(op, arguments, out);
  const ScratchList outputs;
  if (!out.is_valid()) {
    Run(op, converted, nullptr, outputs.get());
    return GetSlot(outputs.get(), 0);
  }
  converted.work().Add(Unwrap(out));
  Check(sw_list_set_object(outputs.get(), SW_APPEND, Unwrap(out).view()));
  Run(op, converted, outputs.get(), nullptr);
  return nb::borrow(out);
}

}  // namespace sw::python
