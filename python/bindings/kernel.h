// _Kernel: a kernel of the C interface, which stridewise/_kernel.py wraps.
#ifndef STRIDEWISE_PYTHON_BINDINGS_KERNEL_H_
#define STRIDEWISE_PYTHON_BINDINGS_KERNEL_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindKernel(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_KERNEL_H_
