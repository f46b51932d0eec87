// What stridewise/_control.py needs to record loops and choices.
#ifndef STRIDEWISE_PYTHON_BINDINGS_CONTROL_H_
#define STRIDEWISE_PYTHON_BINDINGS_CONTROL_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindControl(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_CONTROL_H_
