// Arrays from Python numbers and nested sequences of them.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
#define STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_

#include <optional>

#include "python/bindings/array.h"

namespace sw::python {

// Without a dtype, takes the default one of the widest kind of number found. Returns null if the
// sequences hold arrays.
nb::object ArrayOfNumbers(nb::handle value, std::optional<sw_dtype> dtype, sw_device* device);
// Likewise on the device of `model`, and with its dtype unless that is of too narrow a kind for the
// values.
nb::object ArrayLike(nb::handle value, const Array& model);
// A number as one of the kind of `dtype`, such as 2.0 as 2, if that loses nothing; else unchanged.
nb::object Narrowed(nb::handle number, sw_dtype dtype);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
