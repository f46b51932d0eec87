// Arrays from Python numbers and nested sequences of them.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
#define STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_

#include <optional>

#include "python/bindings/array.h"

namespace sw::python {

// Without a dtype, takes the default one of the widest kind of number found. Returns null if the
// sequences hold arrays.
nb::object ArrayOfNumbers(nb::handle value, std::optional<sw_dtype> dtype, sw_device* device);
// A Python number as NumPy would store it, in a dtype other than float8.
Element ElementOf(nb::handle number, sw_dtype dtype);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
