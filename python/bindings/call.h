// Calls an op with Python arguments, converted as its parameters ask.
#ifndef STRIDEWISE_PYTHON_BINDINGS_CALL_H_
#define STRIDEWISE_PYTHON_BINDINGS_CALL_H_

#include <optional>
#include <span>
#include <vector>

#include "python/bindings/array.h"
#include "python/bindings/host_scalars.h"

namespace sw::python {

// What the op's namesake in NumPy gives at rank 0.
enum class RankZero : uint8_t {
  kScalar,
  kArray,      // It makes arrays, as zeros does.
  kView,       // An array that may share the argument's memory, as broadcast_to gives.
  kLikeFirst,  // A scalar of a scalar and an array of an array, perhaps sharing memory.
};

inline bool TakesOperand(const sw_parameter_info& parameter) {
  return parameter.type == SW_PARAMETER_OPERAND || parameter.type == SW_PARAMETER_ARRAY;
}

struct Op {
  Handle<sw_function> function;
  sw_function_info info{sizeof(sw_function_info)};
  std::vector<sw_parameter_info> parameters;
  RankZero rank_zero = RankZero::kScalar;
  bool takes_only_operands = false;
  bool is_in_place = false;  // It writes to its first argument.
  // Whether, beside an array of floats, an integer gives the bits that the same float gives.
  bool takes_integers_as_floats = false;
  std::optional<ScalarOperator> scalar_operator;

  bool has_one_array() const { return info.result_count == 1 && info.result_kind == SW_KIND_VIEW; }
  bool takes_out() const {
    return has_one_array() && (info.flags & SW_FUNCTION_FLAG_NO_DESTINATIONS) == 0;
  }
};

// Valid for good.
const Op& FindOp(const char* name);

// An Array, a Python number, a NumPy scalar, or a trace's stand-in for one of those numbers.
bool IsOperand(nb::handle value);

// The array itself, unless it is a scalar: then a copy that is an ordinary array, so that no write
// through a view reaches the scalar.
nb::object Detached(nb::handle array);

// The array itself, unless it stands for a float: then an array of that float.
nb::object WithOwnDType(nb::handle array);
// Records a placeless scalar of a number, or of a placeholder of rank 0.
nb::object Retyped(nb::handle value, sw_dtype dtype);
// The dtype of a NumPy scalar or a placeless one; nothing for any other value.
std::optional<sw_dtype> OwnDTypeOfScalar(nb::handle value);
// Such a scalar as a Python number, unless a trace does not know its value. Anything else is
// unchanged.
nb::object AsNumber(nb::handle value);

// Arguments that are null, or missing at the end, take their defaults. Returns `out` if that is
// not null, and a tuple if the op has other than one result.
nb::object CallOp(const Op& op, std::span<PyObject* const> arguments, nb::handle out = {});

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_CALL_H_
