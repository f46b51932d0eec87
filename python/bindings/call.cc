#include "python/bindings/call.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "python/bindings/arguments.h"

namespace sw::python {
namespace {

Op DescribeOp(const char* name) {
  Op op;
  Check(sw_op_find(name, op.function.out()));
  Check(sw_function_describe(op.function.get(), &op.info));
  op.parameters.resize(op.info.parameter_count, {sizeof(sw_parameter_info)});
  for (int32_t i = 0; i < op.info.parameter_count; ++i) {
    Check(sw_function_parameter(op.function.get(), i, &op.parameters[i]));
  }
  return op;
}

bool TakesOnlyOperands(const Op& op) {
  return std::ranges::all_of(op.parameters, [](const sw_parameter_info& parameter) {
    return parameter.type == SW_PARAMETER_OPERAND;
  });
}

void Run(const Op& op, const Arguments& arguments, const sw_list* destinations, sw_list* results) {
  Check(WithoutGil(
      [&] {
        return sw_function_call(op.function.get(), nullptr, arguments.list(), destinations,
                                results);
      },
      !arguments.is_brief()));
}

nb::object ToTuple(const sw_list* list);

nb::object GetResult(const sw_list* list, int64_t index) {
  sw_kind kind = SW_KIND_NULL;
  Check(sw_list_kind(list, index, &kind));
  if (kind != SW_KIND_LIST) return GetSlot(list, index);
  Handle<sw_list> inner;
  Check(sw_list_get_object(list, index, kind, static_cast<void*>(inner.out())));
  return ToTuple(inner.get());
}

nb::object ToTuple(const sw_list* list) {
  nb::list items;
  for (int64_t i = 0; i < ListSize(list); ++i) items.append(GetResult(list, i));
  return nb::tuple(items);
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
         PyComplex_Check(value.ptr()) || IsNumpyScalar(value);
}

nb::object WithOwnDType(nb::handle array) {
  if (!Unwrap(array).is_number()) return nb::borrow(array);
  return CallOp(FindOp("copy"), std::array{array.ptr()});
}

nb::object CallOp(const Op& op, std::span<PyObject* const> arguments, nb::handle out) {
  if (out.is_valid() && MatchArray(out) == nullptr) {
    Raise(PyExc_TypeError, "%s: out must be an Array, not %S", op.info.name,
          nb::inst_name(out).ptr());
  }
  const Arguments converted(op, arguments, out);
  const ScratchList outputs;
  if (!out.is_valid()) {
    Run(op, converted, nullptr, outputs.get());
    if (op.has_one_array()) {
      nb::object result = GetSlot(outputs.get(), 0);
      if (!converted.has_placed_array() && TakesOnlyOperands(op) &&
          !Unwrap(result).is_placeholder()) {
        nb::inst_ptr<Array>(result)->MakePlaceless();
      }
      return result;
    }
    return op.info.result_count == 1 ? GetResult(outputs.get(), 0) : ToTuple(outputs.get());
  }
  Check(sw_list_set_object(outputs.get(), SW_APPEND, Unwrap(out).view()));
  Run(op, converted, outputs.get(), nullptr);
  return nb::borrow(out);
}

}  // namespace sw::python
