#include "python/bindings/weak.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "python/bindings/dtype.h"
#include "python/bindings/list.h"
#include "python/bindings/tracer.h"

namespace sw::python {
namespace {

bool IsAmong(const Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op.info.name) != names.end();
}

// Whether it has a dtype of its own.
bool IsStrong(PyObject* value) {
  if (value == nullptr) return false;
  const Array* array = MatchArray(value);
  if (array != nullptr) return !IsWeak(value) && !array->is_number() && !array->is_size();
  return !IsPlainNumber(value) && IsNumpyScalar(value);
}

// A Python number of its kind.
nb::object NumberLike(const Array& weak) {
  if (IsComplex(weak.dtype())) return Own(PyComplex_FromDoubles(0, 0));
  if (IsInexact(weak.dtype())) return nb::float_(0.0);
  return weak.dtype() == SW_BOOL ? nb::object(nb::bool_(false)) : nb::object(nb::int_(0));
}

sw_dtype Promoted(nb::list dtypes, const Array& weak) {
  const Tracer::Pause pause;
  dtypes.append(NumberLike(weak));
  return ToDType(CallOp(FindOp("result_type"), std::array{dtypes.ptr()}));
}

}  // namespace

bool NumberFits(const Array& weak, sw_dtype dtype) {
  return Promoted(nb::list(nb::make_tuple(WrapDType(dtype))), weak) == dtype;
}

std::vector<nb::object> WithWeakScalarsCast(const Op& op, std::span<PyObject* const> arguments) {
  std::vector<nb::object> cast;
  for (PyObject* argument : arguments) cast.push_back(nb::borrow(argument));
  if (!op.takes_only_operands && !IsAmong(op, {"clip", "where"})) return cast;
  nb::list dtypes;
  // The condition of `where` has no part in the promotion.
  for (PyObject* argument : arguments.subspan(IsAmong(op, {"where"}) ? 1 : 0)) {
    if (!IsStrong(argument)) continue;
    dtypes.append(WrapDType(ToDType(nb::handle(argument).attr("dtype"))));
  }
  if (dtypes.empty()) return cast;
  // These take any Python int beside narrower integers, so a cast must not wrap it.
  const bool is_exact = IsAmong(
      op, {"divide", "equal", "greater", "greater_equal", "less", "less_equal", "not_equal"});
  for (nb::object& argument : cast) {
    if (!IsWeak(argument.ptr())) continue;
    const sw_dtype dtype = Promoted(nb::list(nb::tuple(dtypes)), Unwrap(argument));
    if (dtype == Unwrap(argument).dtype() || (is_exact && !IsInexact(dtype))) continue;
    argument = Retyped(argument, dtype);
  }
  return cast;
}

void PassOnWeakness(std::span<PyObject* const> operands, Array& result) {
  if (std::ranges::any_of(operands, IsWeak) && std::ranges::none_of(operands, IsStrong)) {
    result.set_role(Role::kWeakScalar);
  }
}

}  // namespace sw::python
