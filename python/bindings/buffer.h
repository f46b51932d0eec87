// The Buffer class: untyped bytes on a device.
#ifndef STRIDEWISE_PYTHON_BINDINGS_BUFFER_H_
#define STRIDEWISE_PYTHON_BINDINGS_BUFFER_H_

#include "python/bindings/support.h"

namespace sw::python {

struct Buffer {
  Handle<sw_buffer> handle;
};

void BindBuffer(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_BUFFER_H_
