// Weak scalars: arrays of rank 0 that stand for Python numbers, such as the counter of a loop.
//
// As NumPy's promotion treats such a number, one takes the dtype of the arrays that it meets,
// unless it is of a higher kind. So `x32 * (i + 1) * 0.5` is float32, where `i` is a weak int64.
#ifndef STRIDEWISE_PYTHON_BINDINGS_WEAK_H_
#define STRIDEWISE_PYTHON_BINDINGS_WEAK_H_

#include <span>
#include <vector>

#include "python/bindings/call.h"

namespace sw::python {

inline bool IsWeak(PyObject* value) {
  const Array* array = value == nullptr ? nullptr : MatchArray(value);
  return array != nullptr && array->role() == Role::kWeakScalar;
}

// Whether a Python number of the weak scalar's kind would take that dtype.
bool NumberFits(const Array& weak, sw_dtype dtype);

// The arguments of an op, with the weak scalars among them cast as numbers would be.
std::vector<nb::object> WithWeakScalarsCast(const Op& op, std::span<PyObject* const> arguments);
// Makes an operator's result weak if all of its operands were, or were numbers.
void PassOnWeakness(std::span<PyObject* const> operands, Array& result);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_WEAK_H_
