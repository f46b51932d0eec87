// The base class of fused functions; stridewise/_fuse.py adds their metadata and method binding.
#ifndef STRIDEWISE_PYTHON_BINDINGS_FUSE_H_
#define STRIDEWISE_PYTHON_BINDINGS_FUSE_H_

#include "python/bindings/support.h"

namespace sw::python {

void BindFuse(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_FUSE_H_
