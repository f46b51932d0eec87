#include "python/bindings/ops.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "python/bindings/array.h"
#include "python/bindings/call.h"
#include "python/bindings/list.h"

namespace sw::python {
namespace {

constexpr size_t kMaxParameters = 15;

// A built-in function finds its op in the state of a module of its own. With any other kind of
// `self`, Python would show it, and pickle it, as a method.
struct OpFunction {
  const Op* op;
  std::string docstring;
  size_t positional;       // The parameters before the first that is variadic or keyword-only.
  nb::handle result_type;  // A named tuple, or null.
  bool is_astype;
  PyMethodDef definition;
};
PyModuleDef holder_definition = {PyModuleDef_HEAD_INIT, "stridewise", nullptr, sizeof(void*)};

const OpFunction*& HeldFunction(PyObject* holder) {
  return *static_cast<const OpFunction**>(PyModule_GetState(holder));
}

bool IsVariadic(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_VARIADIC) != 0;
}

bool IsKeywordOnly(const sw_parameter_info& parameter) {
  return (parameter.flags & SW_PARAMETER_FLAG_KEYWORD_ONLY) != 0;
}

// `out` follows the op's own parameters.
size_t FindParameter(const Op& op, PyObject* keyword) {
  const size_t count = op.parameters.size();
  for (size_t i = 0; i < count; ++i) {
    const sw_parameter_info& parameter = op.parameters[i];
    if (PyUnicode_CompareWithASCIIString(keyword, parameter.name) == 0 && !IsVariadic(parameter)) {
      return i;
    }
  }
  if (op.takes_out() && PyUnicode_CompareWithASCIIString(keyword, "out") == 0) return count;
  Raise(PyExc_TypeError, "%s has no parameter %R", op.info.name, keyword);
}

nb::object Pack(std::span<PyObject* const> values) {
  nb::list list;
  for (const nb::handle value : values) list.append(value);
  return list;
}

[[noreturn]] void RefusePositional(const Op& op, size_t most, size_t given) {
  const nb::str hint = most < op.parameters.size()
                           ? nb::str("; give {} by name").format(op.parameters[most].name)
                           : nb::str("");
  Raise(PyExc_TypeError, "%s takes at most %zu positional argument%s, not %zu%U", op.info.name,
        most, most == 1 ? "" : "s", given, hint.ptr());
}

// Whether astype had nothing to do. The standard then wants its argument itself, not a view of it.
bool IsUnconverted(std::span<PyObject* const> arguments, const Array& result) {
  const Array* x = MatchArray(arguments[0]);
  PyObject* copy = arguments[2];
  return x != nullptr && copy != nullptr && copy != Py_None && PyObject_Not(copy) == 1 &&
         x->dtype() == result.dtype() && x->device() == result.device();
}

nb::object Call(const OpFunction& function, PyObject* const* values, size_t positional,
                PyObject* keywords) {
  const Op& op = *function.op;
  const size_t count = op.parameters.size();
  const size_t named = std::min(positional, function.positional);
  std::array<PyObject*, kMaxParameters + 1> arguments{};
  std::copy_n(values, named, arguments.begin());
  nb::object rest;
  if (function.positional < count && IsVariadic(op.parameters[function.positional])) {
    rest = Pack({values + named, positional - named});
    arguments[function.positional] = rest.ptr();
  } else if (positional > named) {
    RefusePositional(op, named, positional);
  }
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_Size(keywords); ++i) {
    PyObject* keyword = PyTuple_GetItem(keywords, i);
    PyObject*& argument = arguments[FindParameter(op, keyword)];
    if (argument != nullptr) Raise(PyExc_TypeError, "%s got %R twice", op.info.name, keyword);
    argument = values[positional + i];
  }
  for (size_t i = named; i < count; ++i) {
    if (arguments[i] == nullptr && op.parameters[i].default_value == nullptr) {
      Raise(PyExc_TypeError, "%s needs the argument '%s'", op.info.name, op.parameters[i].name);
    }
  }
  PyObject* out = arguments[count] == Py_None ? nullptr : arguments[count];
  nb::object result = CallOp(op, {arguments.data(), count}, out);
  if (!op.has_one_array()) {
    return function.result_type.is_valid() ? function.result_type(*result) : result;
  }
  if (out == nullptr && function.is_astype && IsUnconverted(arguments, Unwrap(result)))
    return nb::borrow(arguments[0]);
  // Unlike an operator, a function makes an array even of floats.
  return WithOwnDType(result);
}

PyObject* Enter(PyObject* holder, PyObject* const* values, Py_ssize_t positional,
                PyObject* keywords) {
  return Guarded([&] { return Call(*HeldFunction(holder), values, positional, keywords); });
}

// In the form from which `inspect` reads a signature.
std::string Docstring(const Op& op) {
  std::string text = std::string(op.info.name) + "(";
  const char* separator = "";
  bool has_star = false;
  for (const sw_parameter_info& parameter : op.parameters) {
    text += std::exchange(separator, ", ");
    if (IsKeywordOnly(parameter) && !has_star) text += "*, ";
    has_star = IsKeywordOnly(parameter) || IsVariadic(parameter);
    if (IsVariadic(parameter)) {
      text += std::string("*") + parameter.name;
    } else {
      text += parameter.name;
      if (parameter.default_value != nullptr) text += std::string("=") + parameter.default_value;
    }
  }
  if (op.takes_out()) {
    text += separator;
    text += has_star ? "out=None" : "*, out=None";
  }
  return text + ")\n--\n\n" + op.info.summary;
}

// For unique_all it is UniqueAllResult, which pickle finds in the package.
nb::object MakeResultType(nb::module_& module, const Op& op) {
  if (op.info.result_count <= 1) return {};
  nb::list fields;
  for (const char* field : std::span(op.info.result_names, op.info.result_count)) {
    fields.append(field);
  }
  const nb::object name =
      nb::str("{}Result").format(nb::str(op.info.name).attr("title")().attr("replace")("_", ""));
  nb::object type = nb::module_::import_("collections")
                        .attr("namedtuple")(name, fields, nb::arg("module") = "stridewise");
  nb::setattr(module, name, type);
  return type;
}

nb::object MakeFunction(const Op& op, nb::handle result_type) {
  if (op.parameters.size() > kMaxParameters) {
    Raise(PyExc_ImportError, "the op %s has too many parameters for this package", op.info.name);
  }
  const auto ends_positional = [](const sw_parameter_info& parameter) {
    return IsVariadic(parameter) || IsKeywordOnly(parameter);
  };
  const auto positional = static_cast<size_t>(std::ranges::find_if(op.parameters, ends_positional) -
                                              op.parameters.begin());
  const nb::object holder = Own(PyModule_Create(&holder_definition));
  // Python borrows it for good.
  auto* function = new OpFunction{&op, Docstring(op), positional, result_type.inc_ref(),
                                  &op == &FindOp("astype")};
  HeldFunction(holder.ptr()) = function;
  function->definition = {op.info.name,
                          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Enter)),
                          METH_FASTCALL | METH_KEYWORDS, function->docstring.c_str()};
  return Own(PyCFunction_NewEx(&function->definition, holder.ptr(), nb::str("stridewise").ptr()));
}

}  // namespace

void BindOps(nb::module_& module) {
  Handle<sw_list> names;
  Check(sw_op_names(names.out()));
  nb::dict table;
  for (int64_t i = 0; i < ListSize(names.get()); ++i) {
    const Op& op = FindOp(ToUtf8(GetSlot(names.get(), i)));
    const nb::object result_type = MakeResultType(module, op);
    module.attr(op.info.name) = MakeFunction(op, result_type);
    nb::list types;
    for (const sw_parameter_info& parameter : op.parameters) types.append(parameter.type);
    table[op.info.name] = nb::make_tuple(types, op.info.result_count, op.info.result_kind,
                                         result_type.is_valid() ? result_type : nb::none());
  }
  // All that the stub and the reference need beyond what `inspect` tells.
  module.attr("_ops") = table;
}

}  // namespace sw::python
