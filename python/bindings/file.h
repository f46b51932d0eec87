// The compiled half of load, load_metadata and save.
#ifndef STRIDEWISE_PYTHON_BINDINGS_FILE_H_
#define STRIDEWISE_PYTHON_BINDINGS_FILE_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindFile(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_FILE_H_
