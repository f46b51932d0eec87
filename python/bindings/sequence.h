// Arrays from Python numbers and nested sequences of them.
#ifndef STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
#define STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_

#include <optional>

#include "python/bindings/array.h"

namespace sw::python {

// Without a dtype, takes the default one of the widest kind of number found.
nb::object ArrayOfNumbers(nb::handle value, std::optional<sw_dtype> dtype, sw_device* device);
// On the device of `model`, and with its dtype unless that is of too narrow a kind.
nb::object ArrayLike(nb::handle value, const Array& model);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_SEQUENCE_H_
