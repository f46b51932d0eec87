// Makes a native kernel from the arguments of stridewise.native_kernel.
#ifndef STRIDEWISE_PYTHON_BINDINGS_NATIVE_H_
#define STRIDEWISE_PYTHON_BINDINGS_NATIVE_H_

#include "python/bindings/support.h"

namespace sw::python {

// The keys are fields of sw_native_kernel_source: `modules` is a list of bytes, `constants` one of
// alternating keys and values, `function` an address, and the others are strings.
Handle<sw_function> CreateNativeKernel(const nb::dict& fields);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_NATIVE_H_
