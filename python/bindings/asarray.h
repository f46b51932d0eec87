// asarray: an array from whatever can describe one.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_

#include <optional>

#include "python/bindings/support.h"

namespace sw::python {

// Whether it is a sequence or another library's array, rather than an Array or a number.
bool IsArrayLike(nb::handle value);
// As asarray(value, dtype, device=device).
nb::object ToArray(nb::handle value, sw_device* device, std::optional<sw_dtype> dtype = {});
// As asarray(value, device=device, copy=False).
nb::object SharedArray(nb::handle value, sw_device* device);

void BindAsArray(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ASARRAY_H_
