// Lists and other libraries' arrays as the operands and destinations of ops.
//
// Each becomes an Array on the device of the Arrays that it meets, on the same memory if it can.
// What an op writes to one reaches its memory, from any device.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ARRAY_LIKES_H_
#define STRIDEWISE_PYTHON_BINDINGS_ARRAY_LIKES_H_

#include <span>

#include "python/bindings/call.h"

namespace sw::python {

// Both take the arguments of CallOp.
bool HasArrayLikes(const Op& op, std::span<PyObject* const> arguments, nb::handle out);
nb::object CallWithArrayLikes(const Op& op, std::span<PyObject* const> arguments, nb::handle out);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ARRAY_LIKES_H_
