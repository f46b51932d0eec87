#include "python/bindings/operators.h"

#include <algorithm>
#include <array>

#include "python/bindings/array.h"
#include "python/bindings/asarray.h"
#include "python/bindings/call.h"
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

// A list, a range or the like, which NumPy would read as an array.
bool IsSequenceOfNumbers(nb::handle value) {
  return !PyUnicode_Check(value.ptr()) && !PyBytes_Check(value.ptr()) &&
         IsInstance(value, "collections.abc", "Sequence");
}

// Other types get the chance to handle an operator. Arrays and numbers that we cannot take do not:
// we would end up compared by identity, or computed on the host, so the op refuses them itself.
bool MayHandleOperator(nb::handle value) {
  if (nb::hasattr(value, "__dlpack__") || IsInstance(value, "numbers", "Number")) return false;
  return !nb::hasattr(value, "__array__") || nb::hasattr(value, "__array_ufunc__");
}

// One of the two operands is an Array, and the other is neither that nor a number.
nb::object ApplyToOther(const Op& op, std::array<PyObject*, 2> operands, PyObject* out) {
  const size_t other = IsOperand(operands[0]) ? 1 : 0;
  nb::object converted;
  if (IsSequenceOfNumbers(operands[other])) {
    converted = ToArray(operands[other], Unwrap(operands[1 - other]).device());
    operands[other] = converted.ptr();
  } else if (MayHandleOperator(operands[other])) {
    return nb::not_implemented();
  }
  return CallOp(op, operands, out);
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

template <OpName kName>
PyObject* Unary(PyObject* x) {
  return Apply(cached_op<kName>, kName.text.data(), std::array{x}, nullptr);
}

template <OpName kName>
PyObject* Binary(PyObject* x1, PyObject* x2) {
  return Apply(cached_op<kName>, kName.text.data(), std::array{x1, x2}, nullptr);
}

template <OpName kName>
PyObject* InPlace(PyObject* x1, PyObject* x2) {
  if (Unwrap(x1).is_scalar()) return Binary<kName>(x1, x2);
  return Guarded([&] {
    const nb::object operand = AdaptedTo(Unwrap(x1), x2);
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
