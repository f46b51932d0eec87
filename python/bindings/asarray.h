// asarray: an array from whatever can describe one.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindAsArray(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
