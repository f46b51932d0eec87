// Every op of the library as a function of the module.
#ifndef STRIDEWISE_PYTHON_BINDINGS_OPS_H_
#define STRIDEWISE_PYTHON_BINDINGS_OPS_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindOps(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_OPS_H_
