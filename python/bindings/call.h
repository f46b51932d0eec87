// Calls an op with Python arguments, converted as its parameters ask.
#ifndef STRIDEWISE_PYTHON_BINDINGS_CALL_H_
#define STRIDEWISE_PYTHON_BINDINGS_CALL_H_

#include <span>
#include <vector>

#include "python/bindings/support.h"

namespace sw::python {

struct Op {
  Handle<sw_function> function;
  sw_function_info info{sizeof(sw_function_info)};
  std::vector<sw_parameter_info> parameters;

  bool has_one_array() const { return info.result_count == 1 && info.result_kind == SW_KIND_VIEW; }
  bool takes_out() const {
    return has_one_array() && (info.flags & SW_FUNCTION_FLAG_NO_DESTINATIONS) == 0;
  }
};

// Valid for good.
const Op& FindOp(const char* name);

// An Array, a Python number or a NumPy scalar.
bool IsOperand(nb::handle value);

// The array itself, unless it stands for a float: then an array of that float.
nb::object WithOwnDType(nb::handle array);

// Arguments that are null, or missing at the end, take their defaults. Returns `out` if that is
// not null, and a tuple if the op has other than one result.
nb::object CallOp(const Op& op, std::span<PyObject* const> arguments, nb::handle out = {});

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_CALL_H_
