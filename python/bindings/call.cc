#include "python/bindings/call.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>

#include "python/bindings/arguments.h"
#include "python/bindings/array_likes.h"
#include "python/bindings/deferred.h"
#include "python/bindings/device.h"
#include "python/bindings/dtype.h"
#include "python/bindings/tracer.h"
#include "python/bindings/weak.h"

namespace sw::python {
namespace {

RankZero RankZeroOf(std::string_view name) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, name) != names.end();
  };
  if (is_among({"copy",
                "empty",
                "empty_like",
                "full",
                "full_like",
                "index_add",
                "index_put",
                "ones",
                "ones_like",
                "pad",
                "random_binomial",
                "random_gamma",
                "random_integers",
                "random_poisson",
                "random_normal",
                "random_uniform",
                "roll",
                "tensordot",
                "tile",
                "where",
                "zeros",
                "zeros_like"})) {
    return RankZero::kArray;
  }
  if (is_among({"broadcast_to", "expand_dims", "view.dtype", "view.index"})) return RankZero::kView;
  if (is_among(
          {"astype", "flip", "imag", "moveaxis", "permute_dims", "real", "reshape", "squeeze"})) {
    return RankZero::kLikeFirst;
  }
  return RankZero::kScalar;
}

Op DescribeOp(const char* name) {
  Op op{.rank_zero = RankZeroOf(name)};
  Check(sw_op_find(name, op.function.out()));
  Check(sw_function_describe(op.function.get(), &op.info));
  op.parameters.resize(op.info.parameter_count, {sizeof(sw_parameter_info)});
  for (int32_t i = 0; i < op.info.parameter_count; ++i) {
    Check(sw_function_parameter(op.function.get(), i, &op.parameters[i]));
  }
  op.takes_only_operands = std::ranges::all_of(op.parameters, [](const sw_parameter_info& each) {
    return each.type == SW_PARAMETER_OPERAND;
  });
  op.takes_integers_as_floats = op.takes_only_operands && name != std::string_view("pow") &&
                                name != std::string_view("ldexp");
  op.scalar_operator = FindScalarOperator(name);
  op.is_in_place =
      !op.takes_out() && op.has_one_array() && !std::string_view(name).starts_with("empty");
  return op;
}

void Run(const Op& op, const Arguments& arguments, const sw_list* destinations, sw_list* results) {
  Check(WithoutGil(
      [&] {
        return sw_function_call(op.function.get(), nullptr, arguments.list(), destinations,
                                results);
      },
      !arguments.is_brief()));
}

bool IsScalar(nb::handle value) {
  const Array* array = MatchArray(value);
  return array != nullptr ? array->is_scalar() : IsOperand(value);
}

Role RoleOfResult(const Op& op, std::span<PyObject* const> values, bool has_placed_array) {
  if (!has_placed_array && op.takes_only_operands) return Role::kPlacelessScalar;
  const bool is_scalar = op.rank_zero == RankZero::kLikeFirst ? IsScalar(values[0])
                                                              : op.rank_zero == RankZero::kScalar;
  return is_scalar ? Role::kScalar : Role::kArray;
}

void NoteBase(Array& result, std::span<PyObject* const> arguments) {
  for (PyObject* argument : arguments) {
    if (argument != nullptr) result.NoteIfViewOf(argument);
  }
}

nb::object WithBases(nb::object results, const Op& op, std::span<PyObject* const> arguments) {
  if (op.info.result_kind != SW_KIND_VIEW) return results;
  for (const nb::handle result : results) NoteBase(Unwrap(result), arguments);
  return results;
}

// Gives an op's one array the role that it would have in NumPy.
nb::object WithRole(nb::object result, const Op& op, std::span<PyObject* const> values,
                    bool has_placed_array) {
  Array& array = Unwrap(result);
  const bool is_arithmetic = op.takes_only_operands && op.rank_zero == RankZero::kScalar;
  if (!is_arithmetic) NoteBase(array, values);
  if (array.rank() == 0) array.set_role(RoleOfResult(op, values, has_placed_array));
  const bool may_be_view = op.rank_zero == RankZero::kView || op.rank_zero == RankZero::kLikeFirst;
  if (!may_be_view || array.is_scalar() || array.is_read_only() || !IsScalar(values[0])) {
    return result;
  }
  return CallOp(FindOp("copy"), std::array{result.ptr()});
}

nb::object Invoke(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  const Arguments converted(op, arguments, out);
  if (!out.is_valid()) {
    sw_list* results = converted.list();  // They take the arguments' place.
    Run(op, converted, nullptr, results);
    if (op.has_one_array()) {
      return WithRole(GetArray(results, 0), op, arguments, converted.has_placed_array());
    }
    return op.info.result_count == 1 ? GetNested(results, 0)
                                     : WithBases(ToTuple(results), op, arguments);
  }
  const ScratchList outputs;
  Check(sw_list_set_object(outputs.get(), SW_APPEND, OperandOf(Unwrap(out))));
  Run(op, converted, outputs.get(), nullptr);
  return nb::borrow(out);
}

// Null unless it is an Array that no op converts or moves.
const Array* MatchPlaced(nb::handle value) {
  const Array* array = MatchArray(value);
  return array != nullptr && !array->is_placeless() && array->has_view() ? array : nullptr;
}

// The commonest call, which needs no lists: an eager one whose arguments are all arrays. Returns
// null for any other.
nb::object TryApply(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  std::array<sw_view*, 3> views{};
  int32_t count = 0;
  Work work;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == nullptr) continue;
    const Array* array = MatchPlaced(arguments[i]);
    if (array == nullptr || i >= views.size() || !TakesOperand(op.parameters[i])) return {};
    work.Add(*array);
    views[i] = array->view();
    count = static_cast<int32_t>(i) + 1;
  }
  const Array* destination = out.is_valid() ? MatchPlaced(out) : nullptr;
  if (count == 0 || (out.is_valid() && destination == nullptr)) return {};
  if (destination != nullptr) work.Add(*destination);
  sw_view* target = destination != nullptr ? destination->view() : nullptr;
  Handle<sw_view> result;
  const auto apply = [&] {
    return sw_op_apply(op.function.get(), nullptr, count, views.data(), target, result.out());
  };
  Check(WithoutGil(apply, !work.is_brief()));
  if (destination != nullptr) return nb::borrow(out);
  return WithRole(WrapView(std::move(result)), op, arguments, /*has_placed_array=*/true);
}

// What the arguments of an op tell about where it runs.
struct Placement {
  void Add(const Tracer& tracer, nb::handle value, bool looks_within = true) {
    if (const Array* array = MatchArray(value)) {
      has_traced_array = has_traced_array || !tracer.IsConstant(*array);
      if (!array->is_placeless() && device == nullptr) device = array->device();
    } else if (looks_within && (PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()))) {
      for (const nb::handle item : value) Add(tracer, item, /*looks_within=*/false);
    } else {
      has_traced_number = has_traced_number || IsTracedNumber(value);
    }
  }

  sw_device* device = nullptr;
  bool has_traced_array = false;
  bool has_traced_number = false;
};

// A trace has one device. What the plain call would compute elsewhere, from constants alone, is
// computed there at once, and is a constant too.
bool RunsAtOnce(Tracer& tracer, const Op& op, std::span<PyObject* const> arguments,
                nb::handle out) {
  Placement placement;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i] == nullptr) continue;
    placement.Add(tracer, arguments[i]);
    if (op.parameters[i].type == SW_PARAMETER_DEVICE && arguments[i] != Py_None) {
      placement.device = Converted(op.info.name, "device", [&] { return ToDevice(arguments[i]); });
    }
  }
  if (out.is_valid()) placement.Add(tracer, out);
  if (placement.has_traced_array || op.info.result_kind != SW_KIND_VIEW) return false;
  if (placement.device != nullptr) return !tracer.MayRunOn(placement.device);
  if (op.takes_only_operands) return !placement.has_traced_number;
  tracer.NoteDefaultDevice();
  return !tracer.MayRunOn(DefaultDevice());
}

nb::object InvokeOrRecord(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  Tracer* tracer = Tracer::Current();
  if (tracer == nullptr) return Invoke(op, arguments, out);
  const bool runs_at_once = RunsAtOnce(*tracer, op, arguments, out);
  if (runs_at_once && (out.is_valid() || op.is_in_place)) {
    tracer->trace().attr("regions").attr("note_write_elsewhere")();
  }
  const Tracer::Pause pause(runs_at_once);
  return Invoke(op, arguments, out);
}

}  // namespace

const Op& FindOp(const char* name) {
  static auto* ops = new std::map<std::string, Op>;
  auto found = ops->find(name);
  if (found == ops->end()) found = ops->emplace(name, DescribeOp(name)).first;
  return found->second;
}

bool IsOperand(nb::handle value) {
  return MatchArray(value) != nullptr || PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()) ||
         PyComplex_Check(value.ptr()) || IsTracedNumber(value) || IsNumpyScalar(value);
}

nb::object Detached(nb::handle array) {
  if (!Unwrap(array).is_scalar()) return nb::borrow(array);
  nb::object copy = CallOp(FindOp("copy"), std::array{array.ptr()});
  Unwrap(copy).set_role(Role::kArray);
  return copy;
}

nb::object WithOwnDType(nb::handle array) {
  if (!Unwrap(array).is_number()) return nb::borrow(array);
  return Retyped(array, Unwrap(array).dtype());
}

nb::object Retyped(nb::handle value, sw_dtype dtype) {
  const bool is_number = MatchArray(value) == nullptr || Unwrap(value).is_number();
  nb::object result =
      is_number ? Invoke(FindOp("full"),
                         std::array{nb::tuple().ptr(), value.ptr(), WrapDType(dtype).ptr()}, {})
                : Invoke(FindOp("astype"), std::array{value.ptr(), WrapDType(dtype).ptr()}, {});
  Unwrap(result).set_role(Role::kPlacelessScalar);
  return result;
}

nb::object AsNumber(nb::handle value) {
  const Array* array = MatchArray(value);
  if (array == nullptr) {
    if (IsTracedNumber(value)) return value.attr("_without_dtype")();
    return IsNumpyScalar(value) ? value.attr("item")() : nb::borrow(value);
  }
  const Tracer* tracer = Tracer::Current();
  const bool is_known =
      !array->is_placeholder() && (tracer == nullptr || tracer->IsConstant(*array));
  if (!array->is_placeless() || !is_known) return nb::borrow(value);
  const Tracer::Pause pause;
  return value.attr("item")();
}

std::optional<sw_dtype> OwnDTypeOfScalar(nb::handle value) {
  if (const Array* array = MatchArray(value)) {
    return array->is_placeless() ? std::optional(array->dtype()) : std::nullopt;
  }
  if (IsPlainNumber(value) || !IsNumpyScalar(value)) return std::nullopt;
  const sw_dtype common = CommonNumpyDType(value);
  return common != 0 ? common : ToDType(value.attr("dtype"));
}

nb::object CallOp(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  if (op.has_one_array() && Tracer::Current() == nullptr) {
    if (nb::object result = TryApply(op, arguments, out); result.is_valid()) return result;
  }
  if (HasArrayLikes(op, arguments, out)) return CallWithArrayLikes(op, arguments, out);
  if (Deferral::AnyExists() && HasDeferred(arguments, out)) {
    return CallWithDeferred(op, arguments, out);
  }
  if (std::ranges::none_of(arguments, IsWeak)) return InvokeOrRecord(op, arguments, out);
  const std::vector<nb::object> cast = WithWeakScalarsCast(op, arguments);
  std::vector<PyObject*> pointers(cast.size());
  std::ranges::transform(cast, pointers.begin(), &nb::object::ptr);
  nb::object result = InvokeOrRecord(op, pointers, out);
  if (!out.is_valid() && op.rank_zero == RankZero::kLikeFirst && IsWeak(arguments[0]) &&
      Unwrap(result).is_scalar() && Unwrap(result).device() == Unwrap(arguments[0]).device()) {
    Unwrap(result).set_role(Role::kPlacelessScalar);
  }
  return result;
}

}  // namespace sw::python
