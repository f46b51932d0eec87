#include "python/bindings/operators.h"

#include <algorithm>
#include <array>

#include "python/bindings/array.h"
#include "python/bindings/buffer_protocol.h"
#include "python/bindings/call.h"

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

// Other types get the chance to handle an operator. Lists and other libraries' arrays do not: we
// would end up compared by identity, or computed on the host, so the op refuses them itself.
bool IsForeign(nb::handle value) {
  return !IsOperand(value) && !PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()) &&
         !nb::hasattr(value, "__dlpack__");
}

// `op` caches the op of that name.
PyObject* Apply(const Op*& op, const char* name, std::span<PyObject* const> operands,
                PyObject* out) {
  return Guarded([&]() -> nb::object {
    if (std::ranges::any_of(operands, IsForeign)) return nb::not_implemented();
    if (op == nullptr) op = &FindOp(name);
    return CallOp(*op, operands, out);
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
  if (Unwrap(x1).is_number()) return Binary<kName>(x1, x2);  // Floats are immutable.
  return Guarded([&] {
    // As in an assignment, a NumPy scalar adapts to the array.
    const Array* array = MatchArray(x2);
    const bool is_scalar = array != nullptr ? array->is_placeless() && !Unwrap(x1).is_placeholder()
                                            : IsNumpyScalar(x2);
    const nb::object operand = is_scalar ? nb::handle(x2).attr("item")() : nb::borrow(x2);
    return Own(Apply(cached_op<kName>, kName.text.data(), std::array{x1, operand.ptr()}, x1));
  });
}

template <binaryfunc kPower>
PyObject* WithoutModulus(PyObject* x1, PyObject* x2, PyObject* modulus) {
  return modulus == Py_None ? kPower(x1, x2) : Py_NewRef(Py_NotImplemented);
}

PyObject* Compare(PyObject* x1, PyObject* x2, int comparison) {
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
