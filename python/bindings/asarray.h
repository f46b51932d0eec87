// asarray: an array from whatever can describe one.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_

#include "python/bindings/support.h"

namespace sw::python {

// As asarray(value, device=device).
nb::object ToArray(nb::handle value, sw_device* device);

void BindAsArray(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
