#include "python/bindings/ops.h"

#include <algorithm>
#include <array>
#include <string>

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
  PyMethodDef definition;
};
PyModuleDef holder_definition = {PyModuleDef_HEAD_INIT, "stridewise", nullptr, sizeof(void*)};

const OpFunction*& HeldFunction(PyObject* holder) {
  return *static_cast<const OpFunction**>(PyModule_GetState(holder));
}

// `out` follows the op's own parameters.
size_t FindParameter(const Op& op, PyObject* keyword) {
  for (size_t i = 0; i <= op.parameters.size(); ++i) {
    const char* name = i < op.parameters.size() ? op.parameters[i].name : "out";
    if (PyUnicode_CompareWithASCIIString(keyword, name) == 0) return i;
  }
  Raise(PyExc_TypeError, "%s has no parameter %R", op.info.name, keyword);
}

nb::object Call(const Op& op, PyObject* const* values, size_t positional, PyObject* keywords) {
  const size_t count = op.parameters.size();
  if (positional > count) {
    Raise(PyExc_TypeError, "%s takes at most %zu positional arguments, not %zu", op.info.name,
          count, positional);
  }
  std::array<PyObject*, kMaxParameters + 1> arguments{};
  std::copy_n(values, positional, arguments.begin());
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_Size(keywords); ++i) {
    PyObject* keyword = PyTuple_GetItem(keywords, i);
    PyObject*& argument = arguments[FindParameter(op, keyword)];
    if (argument != nullptr) Raise(PyExc_TypeError, "%s got %R twice", op.info.name, keyword);
    argument = values[positional + i];
  }
  for (size_t i = positional; i < count; ++i) {
    if (arguments[i] == nullptr && op.parameters[i].default_value == nullptr) {
      Raise(PyExc_TypeError, "%s needs the argument '%s'", op.info.name, op.parameters[i].name);
    }
  }
  PyObject* out = arguments[count] == Py_None ? nullptr : arguments[count];
  // Unlike an operator, a function makes an array even of floats.
  return WithOwnDType(CallOp(op, {arguments.data(), count}, out));
}

PyObject* Enter(PyObject* holder, PyObject* const* values, Py_ssize_t positional,
                PyObject* keywords) {
  return Guarded([&] { return Call(*HeldFunction(holder)->op, values, positional, keywords); });
}

// In the form from which `inspect` reads a signature.
std::string Docstring(const Op& op) {
  std::string text = std::string(op.info.name) + "(";
  for (const sw_parameter_info& parameter : op.parameters) {
    text += parameter.name;
    if (parameter.default_value != nullptr) text += std::string("=") + parameter.default_value;
    text += ", ";
  }
  return text + "*, out=None)\n--\n\n" + op.info.summary;
}

nb::object MakeFunction(const Op& op) {
  if (op.parameters.size() > kMaxParameters) {
    Raise(PyExc_ImportError, "the op %s has too many parameters for this package", op.info.name);
  }
  const nb::object holder = Own(PyModule_Create(&holder_definition));
  auto* function = new OpFunction{&op, Docstring(op)};  // Python borrows it for good.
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
  nb::dict parameter_types;
  for (int64_t i = 0; i < ListSize(names.get()); ++i) {
    const Op& op = FindOp(ToUtf8(GetSlot(names.get(), i)));
    module.attr(op.info.name) = MakeFunction(op);
    nb::list types;
    for (const sw_parameter_info& parameter : op.parameters) types.append(parameter.type);
    parameter_types[op.info.name] = types;
  }
  // All that the stubs need beyond what `inspect` tells.
  module.attr("_parameter_types") = parameter_types;
}

}  // namespace sw::python
