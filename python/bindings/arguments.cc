#include "python/bindings/arguments.h"

#include <algorithm>
#include <string_view>

#include "python/bindings/buffer_protocol.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/sizes.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

constexpr int kMaxDepth = 16;

bool IsSequence(nb::handle value) {
  return PySequence_Check(value.ptr()) != 0 && !nb::isinstance<nb::str>(value);
}

// Arrays have both __index__ and a length, whatever their rank.
bool IsInteger(nb::handle value) {
  if (PyLong_Check(value.ptr())) return true;
  if (PyIndex_Check(value.ptr()) == 0) return false;
  return !IsSequence(value) || nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0));
}

// The core knows dtypes by their names alone. To isdtype, a word such as "float" is a kind.
std::optional<sw_dtype> DTypeSpelledBy(const Op& op, nb::handle value) {
  const bool may_spell =
      nb::isinstance<nb::str>(value) && op.info.name != std::string_view("isdtype");
  return may_spell ? MatchNumpySpelling(ToUtf8(value)) : std::nullopt;
}

// Whether it has a default other than None.
bool HasOwnDefault(const sw_parameter_info& parameter) {
  return parameter.default_value != nullptr && parameter.default_value != std::string_view("None");
}

}  // namespace

Arguments::Arguments(const Op& op, std::span<PyObject* const> values, nb::handle out)
    : op_(op), values_(values), out_(out) {
  for (size_t i = 0; i < values.size(); ++i) {
    parameter_ = &op.parameters[i];
    Append(values[i]);
  }
  if (out.is_valid()) work_.Add(Unwrap(out));
}

void Arguments::Append(nb::handle value) {
  if (!TakesOperand(*parameter_) && value.is_valid() && IsTracedNumber(value)) {
    Append(WithoutStandIn(value));
    return;
  }
  if (!value.is_valid() || (value.is_none() && parameter_->default_value != nullptr)) {
    AppendNone(value);
    return;
  }
  sw_list* list = list_.get();
  const auto converted = [&](auto convert) {
    return Converted(op_.info.name, parameter_->name, [&] { return convert(value); });
  };
  switch (parameter_->type) {
    case SW_PARAMETER_ARRAY:
    case SW_PARAMETER_OPERAND: AppendOperand(list, value); break;
    case SW_PARAMETER_BOOL: AppendBool(list, value); break;
    case SW_PARAMETER_INTEGER: AppendInteger(list, value); break;
    case SW_PARAMETER_INTEGERS:
      // An empty list would reach the op as None does; see AppendNone.
      if (HasOwnDefault(*parameter_) && !IsInteger(value)) Refuse(value, "an integer or None");
      AppendIntegers(list, value);
      break;
    case SW_PARAMETER_NUMBER: AppendNumber(list, value); break;
    case SW_PARAMETER_DTYPE: Check(sw_list_set_dtype(list, SW_APPEND, converted(ToDType))); break;
    case SW_PARAMETER_DEVICE:
      Check(sw_list_set_object(list, SW_APPEND, converted(ToDevice)));
      break;
    case SW_PARAMETER_STRING:
      if (!nb::isinstance<nb::str>(value)) Refuse(value, "a string");
      Check(sw_list_set_string(list, SW_APPEND, ToUtf8(value)));
      break;
    case SW_PARAMETER_ARRAYS:
      AppendList(list, value, &Arguments::AppendArray, "a sequence of Arrays");
      break;
    case SW_PARAMETER_INDICES:
      // As a sequence, an Array would give one index for each of its rows.
      if (MatchArray(value) != nullptr) Refuse(value, "a list of Arrays and Nones, such as [i]");
      AppendList(list, value, &Arguments::AppendIndex, "a sequence of Arrays and Nones");
      break;
    case SW_PARAMETER_INTEGER_LISTS:
      if (IsInteger(value)) {
        AppendInteger(list, value);
      } else {
        AppendList(list, value, &Arguments::AppendIntegers, "an integer or a sequence");
      }
      break;
    default: AppendAny(list, value);
  }
}

// In C a null is the default. Where the default axis is a number, None means something else, as in
// concat: an op that understands it takes an empty list, and the others must not see their default.
void Arguments::AppendNone(nb::handle value) {
  const sw_parameter_type type = parameter_->type;
  const bool is_axis = type == SW_PARAMETER_INTEGER || type == SW_PARAMETER_INTEGERS;
  if (!value.is_valid() || !is_axis || !HasOwnDefault(*parameter_)) {
    Check(sw_list_set_object(list_.get(), SW_APPEND, nullptr));
  } else if (type == SW_PARAMETER_INTEGERS) {
    AppendIntegers(list_.get(), nb::tuple());
  } else {
    Refuse(value, "an integer");
  }
}

void Arguments::AppendList(sw_list* list, nb::handle items, Appender append, const char* wanted) {
  if (!IsSequence(items)) Refuse(items, wanted);
  if (++depth_ > kMaxDepth) {
    Raise(PyExc_ValueError, "%s: %s nests too deeply", op_.info.name, parameter_->name);
  }
  Handle<sw_list> inner;
  Check(sw_list_create(inner.out()));
  for (const nb::handle item : items) (this->*append)(inner.get(), item);
  Check(sw_list_set_object(list, SW_APPEND, inner.get()));
  --depth_;
}

void Arguments::AppendBool(sw_list* list, nb::handle value) {
  if (!PyLong_Check(value.ptr()) && !IsNumpyScalar(value)) Refuse(value, "a bool");
  Check(sw_list_set_bool(list, SW_APPEND, nb::bool_(value) ? 1 : 0));
}

void Arguments::AppendInteger(sw_list* list, nb::handle value) {
  if (IsSize(value)) return Check(sw_list_set_object(list, SW_APPEND, Unwrap(value).view()));
  if (!IsInteger(value)) Refuse(value, depth_ == 0 ? "an integer" : "made of integers");
  const nb::object integer =
      Converted(op_.info.name, parameter_->name, [&] { return Own(PyNumber_Index(value.ptr())); });
  SetNumber(list, SW_APPEND, integer);
}

void Arguments::AppendIntegers(sw_list* list, nb::handle value) {
  if (IsInteger(value)) {
    AppendInteger(list, value);
  } else {
    AppendList(list, value, &Arguments::AppendInteger, "an integer or a sequence of them");
  }
}

void Arguments::AppendNumber(sw_list* list, nb::handle value) {
  const Array* array = MatchArray(value);
  if (array != nullptr && (array->rank() > 0 || array->is_size())) {
    AppendOperand(list, value);  // The op takes a size, and says why it cannot take an array.
    return;
  }
  const Tracer* tracer = Tracer::Current();
  const Tracer::Pause pause(tracer != nullptr && array != nullptr && array->is_placeless() &&
                            tracer->IsConstant(*array));
  nb::object number =
      array != nullptr || IsNumpyScalar(value) ? value.attr("item")() : nb::borrow(value);
  if (PyBool_Check(number.ptr())) number = Own(PyNumber_Long(number.ptr()));
  if (PyLong_Check(number.ptr()) && !FitsSlot(number)) number = nb::float_(number);
  if (!SetNumber(list, SW_APPEND, number)) Refuse(value, "a real number");
}

void Arguments::AppendOperand(sw_list* list, nb::handle value) {
  const Array* array = MatchArray(value);
  const bool is_scalar = array == nullptr || array->is_scalar();
  if (const std::optional<double> number = is_scalar ? AsRunTimeFloat(value) : std::nullopt) {
    Check(sw_list_set_float64(list, SW_APPEND, *number));
  } else if (array != nullptr && array->is_placeless()) {
    const nb::object placed = Placed(value);
    Check(sw_list_set_object(list, SW_APPEND, OperandOf(Unwrap(placed))));
  } else if (array != nullptr) {
    work_.Add(*array);
    if (depth_ > 0) last_item_ = nb::borrow(value);
    Check(sw_list_set_object(list, SW_APPEND, OperandOf(*array)));
  } else if (!IsPlainNumber(value) && IsTracedNumber(value)) {
    AppendOperand(list, OperandOfNumber(value, op_.takes_integers_as_floats && ComputesInFloats()));
  } else if (PyLong_CheckExact(value.ptr()) && !FitsSlot(value) && ComputesInFloats()) {
    SetNumber(list, SW_APPEND, nb::float_(value));
  } else if (!IsPlainNumber(value) && IsNumpyScalar(value)) {
    // As in NumPy, these keep their dtypes.
    const nb::object scalar = ImportBuffer(value, TargetDevice(), SW_DLPACK_COPY_ALWAYS);
    Check(sw_list_set_object(list, SW_APPEND, Unwrap(scalar).view()));
  } else if (!SetNumber(list, SW_APPEND, value)) {
    Refuse(value, parameter_->type == SW_PARAMETER_ARRAY ? "an array" : "a number or an array");
  }
}

// In an eager op beside an array of floats, an int or a scalar of that dtype gives the bits that a
// Python float gives. That spares a plan for each int, and device memory for the scalar.
std::optional<double> Arguments::AsRunTimeFloat(nb::handle value) const {
  if (!op_.takes_integers_as_floats || values_.size() != 2 || Tracer::Current() != nullptr) {
    return std::nullopt;
  }
  PyObject* beside = values_[value.is(values_[0]) ? 1 : 0];
  const Array* other = beside == nullptr ? nullptr : MatchArray(beside);
  if (other == nullptr || other->is_scalar() || !other->on_host()) return std::nullopt;
  return ExactFloat(value, *other);
}

nb::object Arguments::Placed(nb::handle scalar) const {
  const Array& array = Unwrap(scalar);
  if (array.is_placeholder()) return nb::borrow(scalar);
  if (const Tracer* tracer = Tracer::Current(); tracer != nullptr && tracer->IsConstant(array)) {
    return Retyped(AsNumber(scalar), array.dtype());
  }
  sw_device* target = TargetDevice();
  if (target == nullptr && Tracer::Current() != nullptr) target = Tracer::Current()->device();
  if (target != nullptr) return MoveToDevice(scalar, target);
  // Placeless scalars alone meet on the device of the first.
  const auto first = std::ranges::find_if(
      values_, [](PyObject* value) { return value != nullptr && MatchArray(value) != nullptr; });
  return first == values_.end() ? nb::borrow(scalar)
                                : MoveToDevice(scalar, Unwrap(*first).device());
}

void Arguments::AppendArray(sw_list* list, nb::handle value) {
  if (MatchArray(value) == nullptr) Refuse(value, "made of arrays");
  AppendOperand(list, value);
}

void Arguments::AppendIndex(sw_list* list, nb::handle value) {
  if (value.is_none()) {
    Check(sw_list_set_object(list, SW_APPEND, nullptr));
  } else {
    AppendArray(list, value);
  }
}

void Arguments::AppendAny(sw_list* list, nb::handle value) {
  if (PyTuple_Check(value.ptr()) || PyList_Check(value.ptr())) {
    AppendList(list, value, &Arguments::AppendAny, "a sequence");
  } else if (IsOperand(value)) {
    AppendOperand(list, value);
  } else if (const std::optional<sw_dtype> dtype = DTypeSpelledBy(op_, value)) {
    Check(sw_list_set_dtype(list, SW_APPEND, *dtype));
  } else if (!SetValue(list, SW_APPEND, value)) {
    Refuse(value, "made of Arrays, dtypes, numbers and strings");
  }
}

bool Arguments::ComputesInFloats() const {
  for (size_t i = 0; i < values_.size(); ++i) {
    const nb::handle value = values_[i];
    if (!value.is_valid() || value.is_none()) continue;
    if (op_.parameters[i].type == SW_PARAMETER_DTYPE) return IsInexact(ToDType(value));
    const Array* array = MatchArray(value);
    if (array != nullptr && IsInexact(array->dtype())) return true;
  }
  return false;
}

sw_device* Arguments::TargetDevice() const {
  if (out_.is_valid()) return Unwrap(out_).device();
  if (has_placed_array()) return work_.last()->device();
  for (size_t i = 0; i < values_.size(); ++i) {
    if (values_[i] == nullptr) continue;
    const Array* array = MatchArray(values_[i]);
    if (array != nullptr && !array->is_placeless()) return array->device();
    if (op_.parameters[i].type == SW_PARAMETER_DEVICE) return ToDevice(values_[i]);
  }
  return nullptr;
}

void Arguments::Refuse(nb::handle value, const char* wanted) const {
  Raise(PyExc_TypeError, "%s: %s must be %s, not %S", op_.info.name, parameter_->name, wanted,
        nb::inst_name(value).ptr());
}

}  // namespace sw::python
