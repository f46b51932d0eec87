#include "python/bindings/operators.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "python/bindings/array.h"
#include "python/bindings/asarray.h"
#include "python/bindings/call.h"
#include "python/bindings/dtype.h"
#include "python/bindings/host_scalars.h"
#include "python/bindings/sizes.h"
#include "python/bindings/weak.h"

namespace sw::python {
namespace {

// A string literal as a template argument.
struct OpName {
  template <size_t kSize>
  // NOLINTNEXTLINE(google-explicit-constructor,modernize-avoid-c-arrays)
  constexpr OpName(const char (&name)[kSize]) {
    std::copy_n(name, kSize, text.begin());
  }
  std::array<char, 24> text{};
};

bool IsInstance(nb::handle value, const char* module, const char* type) {
  return nb::isinstance(value, nb::module_::import_(module).attr(type));
}

// As in NumPy, a type that has __array_ufunc__ and lends no memory, such as xarray's, wraps arrays
// and handles its own operators. So may a type that is no array. A number that we cannot take gets
// no such chance, since we would be compared by identity: the op refuses it.
bool MayHandleOperator(nb::handle value) {
  if (PyList_CheckExact(value.ptr()) || nb::hasattr(value, "__dlpack__")) return false;
  if (nb::hasattr(value, "__array_ufunc__")) return true;
  if (nb::hasattr(value, "__array__") || IsInstance(value, "numbers", "Number")) return false;
  return !IsArrayLike(value) || !IsInstance(value, "collections.abc", "Sequence");
}

// Whether it is `[0] * n`, where n is an integer scalar. As with NumPy's, the sequence repeats.
bool RepeatsSequence(const Op& op, const Array& array, nb::handle other) {
  return op.info.name == std::string_view("multiply") && array.is_scalar() &&
         IsIntegral(array.dtype()) && (PyList_Check(other.ptr()) || PyTuple_Check(other.ptr()));
}

// One of the two operands is an Array, and the other is neither that nor a number.
nb::object ApplyToOther(const Op& op, std::array<PyObject*, 2> operands, PyObject* out) {
  const size_t other = IsOperand(operands[0]) ? 1 : 0;
  if (RepeatsSequence(op, Unwrap(operands[1 - other]), operands[other])) {
    return Own(PyNumber_Multiply(operands[other], Own(PyNumber_Index(operands[1 - other])).ptr()));
  }
  return MayHandleOperator(operands[other]) ? nb::not_implemented() : CallOp(op, operands, out);
}

// A scalar keeps its dtype in an in-place operator, unless the operator would fail for that alone:
// then it adapts to the target, as a Python number does.
nb::object InPlaceOperand(const Array& target, nb::handle value) {
  const std::optional<sw_dtype> dtype = OwnDTypeOfScalar(value);
  if (!dtype) return nb::borrow(value);
  const bool mixes_signs = IsIntegral(*dtype) && IsIntegral(target.dtype()) &&
                           (IsUnsigned(target.dtype()) ? !IsUnsigned(*dtype) : dtype == SW_UINT64);
  const bool has_wide_floats =
      !IsInexact(target.dtype()) || IsWideEnough(target.device(), SW_FLOAT64);
  const bool keeps_dtype = !mixes_signs && has_wide_floats && IsWideEnough(target.device(), *dtype);
  return keeps_dtype ? nb::borrow(value) : AsNumber(value);
}

// `op` caches the op of that name.
PyObject* Apply(const Op*& op, const char* name, std::span<PyObject* const> operands,
                PyObject* out) {
  return Guarded([&] {
    if (op == nullptr) op = &FindOp(name);
    if (!std::ranges::all_of(operands, IsOperand)) {
      return ApplyToOther(*op, {operands[0], operands[1]}, out);
    }
    nb::object result = CallOp(*op, operands, out);
    if (Unwrap(result).is_placeless()) PassOnWeakness(operands, Unwrap(result));
    return result;
  });
}

template <OpName kName>
const Op* cached_op = nullptr;

template <OpName kName, size_t kCount>
PyObject* Operate(std::array<PyObject*, kCount> operands) {
  static constexpr std::optional<ScalarOperator> kOperator = FindScalarOperator(kName.text.data());
  if constexpr (kOperator.has_value()) {
    if (MayBeHostScalars(operands.front(), operands.back())) {
      PyObject* result = Guarded(
          [&] { return ApplyToHostScalars(*kOperator, operands.front(), operands.back()); });
      if (result != nullptr || PyErr_Occurred() != nullptr) return result;
    }
  }
  return Apply(cached_op<kName>, kName.text.data(), operands, nullptr);
}

template <OpName kName>
PyObject* Unary(PyObject* x) {
  return Operate<kName>(std::array{x});
}

template <OpName kName>
PyObject* Binary(PyObject* x1, PyObject* x2) {
  return Operate<kName>(std::array{x1, x2});
}

template <OpName kName>
PyObject* InPlace(PyObject* x1, PyObject* x2) {
  if (Unwrap(x1).is_scalar()) return Binary<kName>(x1, x2);
  return Guarded([&] {
    const nb::object operand = InPlaceOperand(Unwrap(x1), x2);
    if (const auto& subscript = Unwrap(x1).subscript()) subscript->is_updated = true;
    return Own(Apply(cached_op<kName>, kName.text.data(), std::array{x1, operand.ptr()}, x1));
  });
}

template <binaryfunc kPower>
PyObject* WithoutModulus(PyObject* x1, PyObject* x2, PyObject* modulus) {
  return modulus == Py_None ? kPower(x1, x2) : Py_NewRef(Py_NotImplemented);
}

PyObject* Compare(PyObject* x1, PyObject* x2, int comparison) {
  if (IsSize(x1) && (comparison == Py_EQ || comparison == Py_NE)) {
    // Models assert that shapes agree, which needs an answer while tracing.
    PyObject* is_equal = Guarded([&] { return nb::bool_(AssumeEqual(x1, x2)); });
    if (is_equal == nullptr) return nullptr;
    if (nb::steal(is_equal).is(Py_True)) return PyBool_FromLong(comparison == Py_EQ ? 1 : 0);
  }
  const bool is_no_number = x2 == Py_None || PyUnicode_CheckExact(x2);
  if (is_no_number && (comparison == Py_EQ || comparison == Py_NE) && Unwrap(x1).rank() > 0) {
    return Guarded([&] {  // As in NumPy, no element equals it.
      const nb::bool_ answer(comparison == Py_NE);
      return CallOp(FindOp("full_like"), std::array{x1, answer.ptr(), WrapDType(SW_BOOL).ptr()});
    });
  }
  switch (comparison) {
    case Py_LT: return Binary<"less">(x1, x2);
    case Py_LE: return Binary<"less_equal">(x1, x2);
    case Py_EQ: return Binary<"equal">(x1, x2);
    case Py_NE: return Binary<"not_equal">(x1, x2);
    case Py_GT: return Binary<"greater">(x1, x2);
    default: return Binary<"greater_equal">(x1, x2);
  }
}

template <OpName kName>
void AddBinary(std::vector<PyType_Slot>& slots, int plain, int in_place) {
  slots.push_back(Slot(plain, Binary<kName>));
  slots.push_back(Slot(in_place, InPlace<kName>));
}

}  // namespace

void AddOperatorSlots(std::vector<PyType_Slot>& slots) {
  AddBinary<"add">(slots, Py_nb_add, Py_nb_inplace_add);
  AddBinary<"subtract">(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  AddBinary<"multiply">(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  AddBinary<"divide">(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  AddBinary<"floor_divide">(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  AddBinary<"remainder">(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  AddBinary<"bitwise_and">(slots, Py_nb_and, Py_nb_inplace_and);
  AddBinary<"bitwise_or">(slots, Py_nb_or, Py_nb_inplace_or);
  AddBinary<"bitwise_xor">(slots, Py_nb_xor, Py_nb_inplace_xor);
  AddBinary<"bitwise_left_shift">(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  AddBinary<"bitwise_right_shift">(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.push_back(Slot(Py_nb_matrix_multiply, Binary<"matmul">));
  slots.push_back(Slot(Py_nb_inplace_matrix_multiply, InPlace<"matmul">));
  slots.insert(slots.end(), {
                                Slot(Py_nb_power, WithoutModulus<Binary<"pow">>),
                                Slot(Py_nb_inplace_power, WithoutModulus<InPlace<"pow">>),
                                Slot(Py_nb_negative, Unary<"negative">),
                                Slot(Py_nb_positive, Unary<"positive">),
                                Slot(Py_nb_absolute, Unary<"abs">),
                                Slot(Py_nb_invert, Unary<"bitwise_invert">),
                                Slot(Py_tp_richcompare, Compare),
                            });
}

}  // namespace sw::python
