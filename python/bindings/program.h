// The core's side of an exported program. stridewise/_export.py nests its arguments and results.
#ifndef STRIDEWISE_PYTHON_BINDINGS_PROGRAM_H_
#define STRIDEWISE_PYTHON_BINDINGS_PROGRAM_H_

#include "python/bindings/support.h"

namespace sw::python {

struct Program {
  Handle<sw_function> function;
};

void BindProgram(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_PROGRAM_H_
